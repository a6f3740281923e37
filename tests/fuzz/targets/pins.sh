# shellcheck shell=sh

printf 'mcaload-pins 1\nend\n' >"$SEEDS/none"
cat >"$SEEDS/every-kind" <<'END'
mcaload-pins 1
# A comment.
file a.so build-id:00112233445566778899aabbccddeeff00112233
file a.so#2 digest:0123456789abcdef # another
pin a.so f -> a.so
pin a.so f@V1 -> a.so#2@V2
pin a.so#2 odd\x20name -> a.so
end
END
cat >"$SEEDS/verbs" <<'END'
mcaload-pins 2
file a.so digest:0123456789abcdef /opt/odd\x20place/a.so
file b.so build-id:00112233445566778899aabbccddeeff00112233
skip a.so
global b.so
keep b.so
pin b.so f -> b.so
end
END
{ printf '\357\273\277'; sed 's/$/\r/' "$SEEDS/every-kind"; } >"$SEEDS/windows"
