# The link model and the checker, against the real loader. The naive host has no sanitizer, which
# would put its own library first in every scope.
add_executable(naive naive.c)
target_link_libraries(naive PRIVATE ${CMAKE_DL_LIBS})

add_library(check_truth STATIC truth.c)
mcaload_basic_rules(check_truth)
target_link_libraries(check_truth PUBLIC test_support)

add_tests_in(check check_truth)
target_link_libraries(check_api_test PRIVATE mcaload::mcaload)
label_tests(threads check/prefix)
