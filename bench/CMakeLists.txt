cmake_minimum_required(VERSION 3.20)
project(mlx_classic_bench LANGUAGES CXX)

add_subdirectory(.. mlx_classic)

add_executable(api_sweep api_sweep.cpp)
target_link_libraries(api_sweep PRIVATE mlx::classic)
