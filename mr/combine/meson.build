sources += files(
  'class_replay.cpp',
  'selection.cpp',
)
