add_executable(fuzz_load_model load_model.cpp)
target_include_directories(fuzz_load_model PRIVATE ${PROJECT_SOURCE_DIR}/cpp/src)
target_link_libraries(fuzz_load_model PRIVATE mlx::classic)
target_link_options(fuzz_load_model PRIVATE -fsanitize=fuzzer)
