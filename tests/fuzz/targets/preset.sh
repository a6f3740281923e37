# shellcheck shell=sh

cp "$SOURCE_DIR"/loader/presets/*.conf seeds
