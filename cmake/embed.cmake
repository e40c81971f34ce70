# Writes OUTPUT, a C table named TABLE of every file under FOLDER (see src/base/embedded.h).
file(GLOB_RECURSE names RELATIVE "${FOLDER}" "${FOLDER}/*")
list(SORT names)
set(texts "")
set(entries "")
set(digests "")
set(count 0)
foreach(name IN LISTS names)
  file(READ "${FOLDER}/${name}" hex HEX)
  string(SHA256 digests "${digests}${name}${hex}")
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(APPEND texts "static const char file${count}[] = \"${escaped}\";\n")
  string(APPEND entries "  {\"${name}\", file${count}, sizeof file${count} - 1},\n")
  math(EXPR count "${count} + 1")
endforeach()
file(WRITE "${OUTPUT}" "#include \"base/embedded.h\"\n${texts}"
  "const EmbeddedFile ${TABLE}[] = {\n${entries}  {NULL, NULL, 0},\n};\n"
  "const char ${TABLE}_DIGEST[] = \"${digests}\";\n")
