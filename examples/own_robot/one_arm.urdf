<?xml version="1.0"?>
<!-- An invented six-axis arm with a parallel gripper. With every joint at zero it points straight up. -->
<robot name="one_arm">
  <material name="grey"><color rgba="0.85 0.86 0.88 1"/></material>
  <material name="dark"><color rgba="0.2 0.22 0.26 1"/></material>
  <material name="orange"><color rgba="0.95 0.6 0.1 1"/></material>

  <link name="base">
    <visual><origin xyz="0 0 0.03"/><geometry><cylinder radius="0.06" length="0.06"/></geometry><material name="dark"/></visual>
    <collision><origin xyz="0 0 0.03"/><geometry><cylinder radius="0.06" length="0.06"/></geometry></collision>
  </link>
  <link name="turret">
    <visual><origin xyz="0 0 0.05"/><geometry><cylinder radius="0.04" length="0.08"/></geometry><material name="grey"/></visual>
    <collision><origin xyz="0 0 0.05"/><geometry><cylinder radius="0.04" length="0.08"/></geometry></collision>
  </link>
  <link name="upper_arm">
    <visual><origin xyz="0 0 0.15"/><geometry><cylinder radius="0.025" length="0.2"/></geometry><material name="grey"/></visual>
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.055"/></geometry><material name="orange"/></visual>
    <collision><origin xyz="0 0 0.15"/><geometry><cylinder radius="0.025" length="0.2"/></geometry></collision>
  </link>
  <link name="forearm">
    <visual><origin xyz="0 0 0.08"/><geometry><cylinder radius="0.022" length="0.1"/></geometry><material name="grey"/></visual>
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.045"/></geometry><material name="orange"/></visual>
    <collision><origin xyz="0 0 0.08"/><geometry><cylinder radius="0.022" length="0.1"/></geometry></collision>
  </link>
  <link name="cuff">
    <visual><origin xyz="0 0 0.05"/><geometry><cylinder radius="0.02" length="0.1"/></geometry><material name="grey"/></visual>
    <collision><origin xyz="0 0 0.05"/><geometry><cylinder radius="0.02" length="0.1"/></geometry></collision>
  </link>
  <link name="wrist">
    <visual><origin xyz="0 0 0.04"/><geometry><cylinder radius="0.018" length="0.03"/></geometry><material name="dark"/></visual>
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.033"/></geometry><material name="orange"/></visual>
    <collision><origin xyz="0 0 0.04"/><geometry><cylinder radius="0.018" length="0.03"/></geometry></collision>
  </link>
  <link name="palm">
    <visual><origin xyz="0 0 0.015"/><geometry><box size="0.04 0.1 0.03"/></geometry><material name="grey"/></visual>
    <collision><origin xyz="0 0 0.015"/><geometry><box size="0.04 0.1 0.03"/></geometry></collision>
  </link>
  <link name="left_finger">
    <visual><origin xyz="0 0.005 0.035"/><geometry><box size="0.022 0.01 0.07"/></geometry><material name="dark"/></visual>
    <collision><origin xyz="0 0.005 0.035"/><geometry><box size="0.022 0.01 0.07"/></geometry></collision>
  </link>
  <link name="right_finger">
    <visual><origin xyz="0 -0.005 0.035"/><geometry><box size="0.022 0.01 0.07"/></geometry><material name="dark"/></visual>
    <collision><origin xyz="0 -0.005 0.035"/><geometry><box size="0.022 0.01 0.07"/></geometry></collision>
  </link>
  <link name="tool"/>

  <joint name="pan" type="revolute">
    <parent link="base"/><child link="turret"/><origin xyz="0 0 0.06"/><axis xyz="0 0 1"/>
    <limit lower="-2.9" upper="2.9" effort="30" velocity="3"/>
  </joint>
  <joint name="shoulder" type="revolute">
    <parent link="turret"/><child link="upper_arm"/><origin xyz="0 0 0.1"/><axis xyz="0 1 0"/>
    <limit lower="-1.9" upper="1.9" effort="30" velocity="3"/>
  </joint>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/><child link="forearm"/><origin xyz="0 0 0.3"/><axis xyz="0 1 0"/>
    <limit lower="-2.5" upper="2.5" effort="30" velocity="3"/>
  </joint>
  <joint name="twist" type="revolute">
    <parent link="forearm"/><child link="cuff"/><origin xyz="0 0 0.14"/><axis xyz="0 0 1"/>
    <limit lower="-2.9" upper="2.9" effort="30" velocity="3"/>
  </joint>
  <joint name="bend" type="revolute">
    <parent link="cuff"/><child link="wrist"/><origin xyz="0 0 0.13"/><axis xyz="0 1 0"/>
    <limit lower="-2" upper="2" effort="30" velocity="3"/>
  </joint>
  <joint name="roll" type="revolute">
    <parent link="wrist"/><child link="palm"/><origin xyz="0 0 0.06"/><axis xyz="0 0 1"/>
    <limit lower="-2.9" upper="2.9" effort="30" velocity="3"/>
  </joint>
  <joint name="left_slide" type="prismatic">
    <parent link="palm"/><child link="left_finger"/><origin xyz="0 0 0.03"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="0.04" effort="30" velocity="3"/>
  </joint>
  <joint name="right_slide" type="prismatic">
    <parent link="palm"/><child link="right_finger"/><origin xyz="0 0 0.03"/><axis xyz="0 1 0"/>
    <limit lower="-0.04" upper="0" effort="30" velocity="3"/><mimic joint="left_slide" multiplier="-1"/>
  </joint>
  <joint name="tool_mount" type="fixed">
    <parent link="palm"/><child link="tool"/><origin xyz="0 0 0.085"/>
  </joint>
</robot>
