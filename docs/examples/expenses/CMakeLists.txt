cmake_minimum_required(VERSION 3.16)
project(expenses CXX)

find_package(docfold REQUIRED)
add_executable(expenses expenses.cpp)
target_link_libraries(expenses PRIVATE docfold::docfold)
