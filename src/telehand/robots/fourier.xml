<mujoco>
  <!-- What the Fourier models share, on top of common.xml. -->
  <default>
    <mesh inertia="shell"/>
    <default class="hidden_shell">
      <geom group="0" type="capsule" rgba="0 0 0 0"/>
    </default>
    <default class="skin">
      <geom group="1" type="mesh" contype="0" conaffinity="0"/>
    </default>
    <default class="phalanx">
      <geom group="2" type="capsule" rgba="0 0 0 0" contype="2" conaffinity="0" condim="4" priority="1"
            friction="1.5 0.02 0.001" solref="0.005 1"/>
    </default>
    <!-- A driven joint's value is the hand SDK's radians. One that follows another is open at zero. -->
    <default class="knuckle">
      <joint armature="0.005"/>
    </default>
    <default class="mimic">
      <equality solref="0.005 1" solimp="0.99 0.999 0.001"/>
    </default>
    <default class="fingertip">
      <site group="4" size="0.003"/>
    </default>
  </default>
  <asset>
    <material name="gr2" rgba="0.8 0.82 0.86 1"/>
    <material name="gr3" rgba="0.93 0.89 0.83 1"/>
    <material name="fdh6" rgba="0.72 0.74 0.78 1"/>
    <material name="fdh12" rgba="0.72 0.74 0.78 1"/>
    <material name="graphite" rgba="0.25 0.26 0.3 1"/>
  </asset>
</mujoco>
