project('expenses', 'cpp', default_options: ['cpp_std=c++20', 'buildtype=release'])

# An installed docfold, or else a clone in subprojects/docfold.
executable('expenses', 'expenses.cpp', dependencies: dependency('docfold', fallback: 'docfold'))
