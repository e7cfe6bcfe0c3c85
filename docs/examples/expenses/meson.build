project('expenses', 'cpp', default_options: ['buildtype=release'])

# An installed docfold, or else a clone in subprojects/docfold.
docfold = dependency('docfold', fallback: 'docfold')
executable('expenses', 'expenses.cpp', cpp_args: '-std=c++23', dependencies: docfold)
