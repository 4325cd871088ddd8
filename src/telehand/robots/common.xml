<mujoco>
  <!-- Upper-case XYZ is URDF's fixed-axis roll, pitch, yaw. -->
  <compiler angle="radian" eulerseq="XYZ" boundmass="0.05" boundinertia="0.0001"/>
  <default>
    <joint armature="0.1"/>
    <geom density="400"/>
    <!-- Capsules that self-collision avoidance keeps apart. -->
    <default class="shell">
      <geom group="0"/>
    </default>
    <!-- Only seen. -->
    <default class="trim">
      <geom group="1" contype="0" conaffinity="0"/>
    </default>
    <!-- Fingers touch objects, and may come close to the other hand for a handover. -->
    <default class="finger">
      <joint type="slide" armature="0.2"/>
      <geom group="2" type="box" material="dark" contype="2" conaffinity="0" condim="4" priority="1"
            friction="1.5 0.02 0.001" solref="0.005 1"/>
    </default>
  </default>
  <asset>
    <material name="white" rgba="0.9 0.91 0.93 1"/>
    <material name="dark" rgba="0.2 0.22 0.26 1"/>
    <material name="accent" rgba="0.15 0.5 0.85 1"/>
  </asset>
</mujoco>
