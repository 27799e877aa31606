cmake_minimum_required(VERSION 3.20)
project(mlx_classic_example LANGUAGES CXX)

find_package(mlx_classic REQUIRED)

add_executable(cluster cluster.cpp)
target_link_libraries(cluster PRIVATE mlx::classic)
