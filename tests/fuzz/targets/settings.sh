# shellcheck shell=sh

printf '%s\n' '# site' 'coll = "^ml, sm"  # why' '/* a' 'b */ // c' '-mca coll_sm_priority 0x1k --mca x y' \
    '-x FOO=1' 'mca_base_component_path = ~/a:~/b' 'flag = on' >seeds/plain
printf '\357\273\277coll\302\240= \342\200\234basic\342\200\235\r\nn = 64kb' >seeds/pasted
