# shellcheck shell=sh

cp "$SOURCE_DIR"/loader/hosts/presets/*.conf seeds
