sources += files('collation.cpp')
if get_option('icu')
  sources += files('icu/collators.cpp', 'icu/dates.cpp', 'icu/numbers.cpp', 'icu/preferences.cpp')
else
  sources += files('without_icu.cpp')
endif
