cmake_minimum_required(VERSION 3.13)
project(clients CXX)
add_compile_options(-Wall -Wextra -Wpedantic -Werror)

find_package(inbounds 0.1 REQUIRED COMPONENTS cudawarping)
find_package(OpenCV REQUIRED COMPONENTS core imgproc)
find_package(Threads REQUIRED)

add_library(header OBJECT test_header.cpp)
target_link_libraries(header PRIVATE inbounds::inbounds)
add_executable(test_header $<TARGET_OBJECTS:header>)
target_link_libraries(test_header inbounds::inbounds)
add_executable(test_header_static $<TARGET_OBJECTS:header>)
target_link_libraries(test_header_static inbounds::static)

# OpenCV comes first, where its stubs would win if nothing saw to that.
add_executable(test_cudawarping test_cudawarping.cpp)
target_link_libraries(test_cudawarping ${OpenCV_LIBS} inbounds::cudawarping Threads::Threads)
