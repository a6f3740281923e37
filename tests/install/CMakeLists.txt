add_tests_in(install)
