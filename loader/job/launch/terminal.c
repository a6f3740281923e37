#include "job/launch/terminal.h"

#include <fcntl.h>
#include <unistd.h>

static int open_terminal(void)
{
    return open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

bool terminal_belongs_to(pid_t group)
{
    const int terminal = open_terminal();
    if (terminal < 0)
        return false;
    const bool belongs = tcgetpgrp(terminal) == group;
    close(terminal);
    return belongs;
}

bool terminal_hand_over(pid_t group)
{
    const int terminal = open_terminal();
    if (terminal < 0)
        return false;
    const bool given = tcgetpgrp(terminal) == getpgrp() && tcsetpgrp(terminal, group) == 0;
    close(terminal);
    return given;
}
