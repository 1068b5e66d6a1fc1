cmake_minimum_required(VERSION 3.20)
project(saga_interfaces)

set(dependencies action_msgs builtin_interfaces geometry_msgs sensor_msgs std_msgs)
foreach(package ament_cmake rosidl_default_generators ${dependencies})
  find_package(${package} REQUIRED)
endforeach()

file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES ${dependencies})

ament_export_dependencies(rosidl_default_runtime)
ament_package()
