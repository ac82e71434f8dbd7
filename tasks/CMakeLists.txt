add_subdirectory(box_push)
add_subdirectory(crawler)
punctuate_library(tasks SOURCES tasks.cc DEPS box_push crawler)
