<?xml version="1.0"?>
<package format="3">
  <name>saga_executive</name>
  <version>0.1.0</version>
  <description>Turns instructions into subtasks and sees them through.</description>
  <maintainer email="maintainers@example.org">SAGA for ROS 2 maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>saga_core</exec_depend>
  <exec_depend>saga_interfaces</exec_depend>
  <exec_depend>saga_ros</exec_depend>
  <exec_depend>saga_spot</exec_depend>
  <exec_depend>saga_vlm</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>

  <test_depend>ament_index_python</test_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
