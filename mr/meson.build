# Each folder uses only those before it.
subdir('scan')
subdir('shuffle')
subdir('combine')
subdir('script')
subdir('compiler')
subdir('job')
subdir('pipeline')
subdir('view')
