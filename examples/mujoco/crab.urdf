<?xml version="1.0"?>
<!-- A small four-legged robot, as a first sketch has it: shapes and joints, and no inertias, motors
     or floor. Each hip swings its leg forward and back, and each knee lifts it. -->
<robot name="crab">
  <link name="trunk">
    <collision><geometry><box size="0.14 0.08 0.02"/></geometry></collision>
  </link>

  <link name="front_left_thigh">
    <collision><origin xyz="0 0.02 0"/><geometry><sphere radius="0.015"/></geometry></collision>
  </link>
  <link name="front_left_shin">
    <collision><origin xyz="0 0.04 -0.05"/><geometry><sphere radius="0.012"/></geometry></collision>
  </link>
  <joint name="front_left_hip" type="revolute">
    <parent link="trunk"/><child link="front_left_thigh"/>
    <origin xyz="0.06 0.04 0"/><axis xyz="0 0 1"/><limit lower="-0.6" upper="0.6" effort="0.3" velocity="8"/>
  </joint>
  <joint name="front_left_knee" type="revolute">
    <parent link="front_left_thigh"/><child link="front_left_shin"/>
    <origin xyz="0 0.04 0"/><axis xyz="1 0 0"/><limit lower="-0.6" upper="0.6" effort="0.3" velocity="8"/>
  </joint>

  <link name="front_right_thigh">
    <collision><origin xyz="0 -0.02 0"/><geometry><sphere radius="0.015"/></geometry></collision>
  </link>
  <link name="front_right_shin">
    <collision><origin xyz="0 -0.04 -0.05"/><geometry><sphere radius="0.012"/></geometry></collision>
  </link>
  <joint name="front_right_hip" type="revolute">
    <parent link="trunk"/><child link="front_right_thigh"/>
    <origin xyz="0.06 -0.04 0"/><axis xyz="0 0 1"/><limit lower="-0.6" upper="0.6" effort="0.3" velocity="8"/>
  </joint>
  <joint name="front_right_knee" type="revolute">
    <parent link="front_right_thigh"/><child link="front_right_shin"/>
    <origin xyz="0 -0.04 0"/><axis xyz="1 0 0"/><limit lower="-0.6" upper="0.6" effort="0.3" velocity="8"/>
  </joint>

  <link name="back_left_thigh">
    <collision><origin xyz="0 0.02 0"/><geometry><sphere radius="0.015"/></geometry></collision>
  </link>
  <link name="back_left_shin">
    <collision><origin xyz="0 0.04 -0.05"/><geometry><sphere radius="0.012"/></geometry></collision>
  </link>
  <joint name="back_left_hip" type="revolute">
    <parent link="trunk"/><child link="back_left_thigh"/>
    <origin xyz="-0.06 0.04 0"/><axis xyz="0 0 1"/><limit lower="-0.6" upper="0.6" effort="0.3" velocity="8"/>
  </joint>
  <joint name="back_left_knee" type="revolute">
    <parent link="back_left_thigh"/><child link="back_left_shin"/>
    <origin xyz="0 0.04 0"/><axis xyz="1 0 0"/><limit lower="-0.6" upper="0.6" effort="0.3" velocity="8"/>
  </joint>

  <link name="back_right_thigh">
    <collision><origin xyz="0 -0.02 0"/><geometry><sphere radius="0.015"/></geometry></collision>
  </link>
  <link name="back_right_shin">
    <collision><origin xyz="0 -0.04 -0.05"/><geometry><sphere radius="0.012"/></geometry></collision>
  </link>
  <joint name="back_right_hip" type="revolute">
    <parent link="trunk"/><child link="back_right_thigh"/>
    <origin xyz="-0.06 -0.04 0"/><axis xyz="0 0 1"/><limit lower="-0.6" upper="0.6" effort="0.3" velocity="8"/>
  </joint>
  <joint name="back_right_knee" type="revolute">
    <parent link="back_right_thigh"/><child link="back_right_shin"/>
    <origin xyz="0 -0.04 0"/><axis xyz="1 0 0"/><limit lower="-0.6" upper="0.6" effort="0.3" velocity="8"/>
  </joint>
</robot>
