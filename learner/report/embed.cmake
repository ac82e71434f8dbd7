# Writes OUTPUT, which defines the page of embedded.h.
cmake_minimum_required(VERSION 3.25)
set(here ${CMAKE_CURRENT_LIST_DIR})

# Joins a module, after those that it imports, to one script. So, as in a unity build, top-level
# names must differ from module to module.
function(add_module name)
  if(name IN_LIST added)
    return()
  endif()
  list(APPEND added ${name})
  file(READ ${here}/web/${name} text)
  string(REGEX MATCHALL "from \"\\./[a-z]+\\.js" imports "${text}")
  list(TRANSFORM imports REPLACE ".*/" "")
  foreach(import IN LISTS imports)
    add_module(${import})
  endforeach()
  string(REGEX REPLACE "\nimport [^;]*;" "" text "\n${text}")
  string(REPLACE "\nexport " "\n" text "${text}")
  string(APPEND script "${text}")
  return(PROPAGATE added script)
endfunction()

add_module(main.js)
file(READ ${here}/web/controls.css controls)
file(READ ${here}/web/tables.css tables)
file(READ ${here}/web/page.css style)
file(READ ${CHART_JS} chart)
file(READ ${here}/web/page.html Page)
foreach(part controls tables style script chart)
  string(REPLACE "/*@${part}@*/" "${${part}}" Page "${Page}")
endforeach()
file(WRITE ${OUTPUT} "#include \"learner/report/embedded.h\"
const char punctuate::report::kPage[] = R\"embedded(${Page})embedded\";\n")
