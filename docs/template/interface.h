/* Stands in for the header of the framework `example`. */
#ifndef INTERFACE_H
#define INTERFACE_H

#define INTERFACE_VERSION 1

typedef struct example_request {
    int items;
} example_request;

typedef struct example_module example_module;
struct example_module {
    double (*cost)(const example_module *module);
};

#endif
