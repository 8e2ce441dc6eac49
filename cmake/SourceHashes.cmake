# Run as a script. For each mini-app it hashes the source in two parts: what a bidder may optimise, and
# the rest. docs/run-rules.md says what they are for.
cmake_minimum_required(VERSION 3.22)

# Appends "hash  path" lines to `kernels` and `fixed`, and members to `files`. Further arguments are
# the beginnings of the paths that may be optimised.
function(hash_folder folder)
  file(GLOB_RECURSE paths RELATIVE ${SOURCE}/${folder} ${SOURCE}/${folder}/*)
  list(FILTER paths INCLUDE REGEX "\\.(c|cpp|h|cu|cuh|inc|ini|gbs)$|optimisable.txt$")
  foreach(path IN LISTS paths)
    file(SHA256 ${SOURCE}/${folder}/${path} hash)
    set(part fixed)
    foreach(pattern IN LISTS ARGN)
      string(FIND ${path} ${pattern} at)
      if(at EQUAL 0)
        set(part kernels)
      endif()
    endforeach()
    string(APPEND ${part} "${hash}  ${folder}/${path}\n")
    list(APPEND files "\"${folder}/${path}\": \"${hash}\"")
  endforeach()
  foreach(name fixed kernels files)
    set(${name} "${${name}}" PARENT_SCOPE)
  endforeach()
endfunction()

file(STRINGS ${SOURCE}/common/optimisable.txt patterns REGEX "^[^#]")
hash_folder(common ${patterns})
set(common_fixed "${fixed}")
set(common_kernels "${kernels}")
file(GLOB apps RELATIVE ${SOURCE}/miniapps ${SOURCE}/miniapps/*)
foreach(app IN LISTS apps)
  set(fixed "${common_fixed}")
  set(kernels "${common_kernels}")
  if(app STREQUAL limits)
    # It is the yardstick for the others, so none of it may change.
    hash_folder(miniapps/${app})
  else()
    hash_folder(miniapps/${app} kernels/ method/ library/)
  endif()
  hash_folder(inputs/${app})
  string(SHA256 fixed "${fixed}")
  string(SHA256 kernels "${kernels}")
  string(APPEND table "    {\"${app}\", \"${fixed}\", \"${kernels}\"},\n")
  list(APPEND members "\"${app}\": {\"fixed\": \"${fixed}\", \"kernels\": \"${kernels}\"}")
endforeach()

set(revision unknown)
if(EXISTS ${SOURCE}/.git)
  execute_process(COMMAND git -C ${SOURCE} describe --always --dirty --abbrev=12
                  OUTPUT_VARIABLE described RESULT_VARIABLE failed
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(NOT failed)
    set(revision ${described})
  endif()
endif()

list(JOIN members ",\n" members)
list(JOIN files ",\n" files)
file(CONFIGURE OUTPUT ${OUTPUT} @ONLY CONTENT [[#include "build_info.h"

const char assay_revision[] = "@revision@";
const SourceHashes assay_sources[] = {
@table@    {0},
};
]])
file(CONFIGURE OUTPUT ${MANIFEST} @ONLY CONTENT [[{"revision": "@revision@",
"apps": {
@members@},
"files": {
@files@}}
]])
