/* A shell makes a command the leader of a process group, and gives that group the terminal. A job
 * that then asks for a group of its own stays where it is. Under mcaload it moves to a new group,
 * so the terminal has to move with it. */
#ifndef JOB_LAUNCH_TERMINAL_H
#define JOB_LAUNCH_TERMINAL_H

#include <stdbool.h>
#include <sys/types.h>

/* Whether process group `group` has mcaload's controlling terminal. */
bool terminal_belongs_to(pid_t group);

/* Gives the terminal to `group` if mcaload's group has it. */
bool terminal_hand_over(pid_t group);

#endif
