add_tests_in(parity)
label_tests(slow parity/parity)
