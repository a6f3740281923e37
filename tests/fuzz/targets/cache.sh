# shellcheck shell=sh

echo 'int f(void) { return 1; }' | lib libcore.so.1
mkdir -p root/lib/glibc-hwcaps/x86-64-v2 root/etc
cp lib/libcore.so.1 root/lib
cp lib/libcore.so.1 root/lib/glibc-hwcaps/x86-64-v2
echo /lib >root/etc/ld.so.conf
for format in new compat; do
    /sbin/ldconfig -r root -c $format -C /etc/$format
    cp root/etc/$format seeds
done
