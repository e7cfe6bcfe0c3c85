executable('scan_floor', 'scan_floor.cpp', dependencies: core, build_by_default: false)
