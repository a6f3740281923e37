# shellcheck shell=sh disable=SC2016

# The shell copies its own events: the first slice, which follows the record's header, less its own.
"$BUILD_DIR/bin/mcaload" --run --output /dev/null -- \
    sh -c 'head -c 90000 "${MCALOAD_WATCH%%:*}" | tail -c +65609 >seeds/shell'
