# shellcheck shell=sh

for id in sha1 none; do
    echo 'int answer = 1;' | shared_object "$SEEDS/$id" -s -Wl,-z,noseparate-code,-z,norelro,--build-id=$id
done
