sources += files(
  'desugar.cpp',
  'lexer.cpp',
  'lower.cpp',
  'node.cpp',
  'operand_order.cpp',
  'operator.cpp',
  'parse.cpp',
  'parser.cpp',
  'parser_expressions.cpp',
  'parser_statements.cpp',
  'resolve.cpp',
  'tree.cpp',
)
