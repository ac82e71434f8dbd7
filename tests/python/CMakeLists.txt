# Debian's Python has gRPC and Protobuf. scripts/setup.sh makes the other, with Gymnasium and MuJoCo.
set(PUNCTUATE_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python with pip, grpcio and protobuf")
set(PUNCTUATE_GYM_PYTHON ${PROJECT_BINARY_DIR}/gym/bin/python3 CACHE FILEPATH
    "A Python with grpcio, protobuf, gymnasium and mujoco")

# The tests use the package as pip installs it.
set(installed ${PROJECT_BINARY_DIR}/python)
file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/punctuate/*.py
     ${PROJECT_SOURCE_DIR}/python/punctuate/mujoco/*.py
     ${PROJECT_SOURCE_DIR}/python/*.py ${PROJECT_SOURCE_DIR}/python/*.toml
     ${PROJECT_SOURCE_DIR}/proto/punctuate/v1/*.proto)
add_custom_command(OUTPUT ${installed}/punctuate/__init__.py DEPENDS ${sources}
  COMMAND ${PUNCTUATE_PYTHON} -m pip install --quiet --root-user-action=ignore --no-index --no-deps
          --no-build-isolation --upgrade --target ${installed} ${PROJECT_SOURCE_DIR}/python)
add_custom_target(python-package ALL DEPENDS ${installed}/punctuate/__init__.py)

function(punctuate_python_test name python)
  add_test(NAME python.${name} COMMAND ${python} -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py -v)
  cmake_path(GET python PARENT_PATH folder)
  # The cost starts these long tests first, so that none is left running alone at the end.
  set_tests_properties(python.${name} PROPERTIES COST 60 TIMEOUT 600 ENVIRONMENT_MODIFICATION
    "PYTHONPATH=set:${installed};PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY}:${folder}")
endfunction()

foreach(name check corrected_learning fit misbehaving package refusal robot rough server stopping study tutorial)
  punctuate_python_test(${name} ${PUNCTUATE_PYTHON})
endforeach()
add_test(NAME skips COMMAND ${PUNCTUATE_PYTHON} -B ${PROJECT_SOURCE_DIR}/tests/skips/check_skips_test.py)
execute_process(COMMAND ${PUNCTUATE_GYM_PYTHON} -c "import mujoco" RESULT_VARIABLE lacks_mujoco ERROR_QUIET)
foreach(name gym gym_dynamics mujoco_files mujoco_learning mujoco_model)
  punctuate_python_test(${name} ${PUNCTUATE_GYM_PYTHON})
  if(NOT EXISTS ${PUNCTUATE_GYM_PYTHON} OR (lacks_mujoco AND name MATCHES "^mujoco"))
    set_tests_properties(python.${name} PROPERTIES DISABLED ON)
  endif()
endforeach()
