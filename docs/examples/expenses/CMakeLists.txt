cmake_minimum_required(VERSION 4.4)
project(expenses CXX)

find_package(docfold REQUIRED)
add_executable(expenses expenses.cpp)
target_compile_features(expenses PRIVATE cxx_std_23)
target_link_libraries(expenses PRIVATE docfold::docfold)
