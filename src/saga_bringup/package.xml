<?xml version="1.0"?>
<package format="3">
  <name>saga_bringup</name>
  <version>0.1.0</version>
  <description>Graphs, launch files, demos and the saga command.</description>
  <maintainer email="maintainers@example.org">SAGA for ROS 2 maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>saga_bags</exec_depend>
  <exec_depend>saga_console</exec_depend>
  <exec_depend>saga_core</exec_depend>
  <exec_depend>saga_executive</exec_depend>
  <exec_depend>saga_fsd</exec_depend>
  <exec_depend>saga_grounding</exec_depend>
  <exec_depend>saga_icub</exec_depend>
  <exec_depend>saga_interfaces</exec_depend>
  <exec_depend>saga_policy</exec_depend>
  <exec_depend>saga_ros</exec_depend>
  <exec_depend>saga_sim</exec_depend>
  <exec_depend>saga_spot</exec_depend>
  <exec_depend>saga_tool_use</exec_depend>
  <exec_depend>saga_workflows</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>

  <test_depend>ament_index_python</test_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
