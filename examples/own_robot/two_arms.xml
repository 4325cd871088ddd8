<!-- An invented pair of six-axis arms on one beam, with a camera on a mast between them. -->
<mujoco model="two_arms">
  <default>
    <joint axis="0 1 0"/>
    <geom type="capsule" rgba="0.35 0.65 0.55 1" density="400"/>
    <default class="jaw">
      <joint type="slide" range="-0.04 0"/>
      <geom type="box" size="0.011 0.005 0.035" rgba="0.2 0.22 0.26 1"/>
    </default>
  </default>
  <worldbody>
    <body name="beam">
      <geom type="box" pos="0 0 0.02" size="0.06 0.32 0.02" rgba="0.2 0.22 0.26 1"/>
      <geom fromto="0 0 0.04 0 0 0.6" size="0.015" rgba="0.2 0.22 0.26 1"/>
      <body name="head" pos="0 0 0.64">
        <joint name="neck" range="0 80"/>
        <geom type="box" size="0.02 0.05 0.02"/>
        <camera name="head" pos="0.025 0 0" xyaxes="0 -1 0 0 0 1" fovy="65"/>
      </body>
      <body name="left_turret" pos="0 0.25 0.04">
        <joint name="left_pan" axis="0 0 1" range="-150 150"/>
        <geom fromto="0 0 0.04 0 0 0.08" size="0.04"/>
        <body name="left_upper_arm" pos="0 0 0.12">
          <joint name="left_shoulder" range="-100 100"/>
          <geom fromto="0 0 0 0 0 0.26" size="0.025"/>
          <body name="left_forearm" pos="0 0 0.3">
            <joint name="left_elbow" range="-145 145"/>
            <geom fromto="0 0 0 0 0 0.12" size="0.022"/>
            <body name="left_cuff" pos="0 0 0.14">
              <joint name="left_twist" axis="0 0 1" range="-160 160"/>
              <geom fromto="0 0 0 0 0 0.09" size="0.02"/>
              <body name="left_wrist" pos="0 0 0.13">
                <joint name="left_bend" range="-115 115"/>
                <geom fromto="0 0 0 0 0 0.04" size="0.02"/>
                <body name="left_palm" pos="0 0 0.06">
                  <joint name="left_roll" axis="0 0 1" range="-160 160"/>
                  <geom type="box" pos="0 0 0.015" size="0.02 0.05 0.015"/>
                  <body name="left_jaw_a" pos="0 0 0.03" childclass="jaw">
                    <joint name="left_jaw_a" axis="0 1 0"/>
                    <geom pos="0 0.045 0.035"/>
                  </body>
                  <body name="left_jaw_b" pos="0 0 0.03" childclass="jaw">
                    <joint name="left_jaw_b" axis="0 -1 0"/>
                    <geom pos="0 -0.045 0.035"/>
                  </body>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
      <body name="right_turret" pos="0 -0.25 0.04">
        <joint name="right_pan" axis="0 0 1" range="-150 150"/>
        <geom fromto="0 0 0.04 0 0 0.08" size="0.04"/>
        <body name="right_upper_arm" pos="0 0 0.12">
          <joint name="right_shoulder" range="-100 100"/>
          <geom fromto="0 0 0 0 0 0.26" size="0.025"/>
          <body name="right_forearm" pos="0 0 0.3">
            <joint name="right_elbow" range="-145 145"/>
            <geom fromto="0 0 0 0 0 0.12" size="0.022"/>
            <body name="right_cuff" pos="0 0 0.14">
              <joint name="right_twist" axis="0 0 1" range="-160 160"/>
              <geom fromto="0 0 0 0 0 0.09" size="0.02"/>
              <body name="right_wrist" pos="0 0 0.13">
                <joint name="right_bend" range="-115 115"/>
                <geom fromto="0 0 0 0 0 0.04" size="0.02"/>
                <body name="right_palm" pos="0 0 0.06">
                  <joint name="right_roll" axis="0 0 1" range="-160 160"/>
                  <geom type="box" pos="0 0 0.015" size="0.02 0.05 0.015"/>
                  <body name="right_jaw_a" pos="0 0 0.03" childclass="jaw">
                    <joint name="right_jaw_a" axis="0 1 0"/>
                    <geom pos="0 0.045 0.035"/>
                  </body>
                  <body name="right_jaw_b" pos="0 0 0.03" childclass="jaw">
                    <joint name="right_jaw_b" axis="0 -1 0"/>
                    <geom pos="0 -0.045 0.035"/>
                  </body>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <keyframe>
    <key name="home" qpos="1  0 0.3 1.4 0 1.44 0 0 0  0 0.3 1.4 0 1.44 0 0 0"/>
  </keyframe>
</mujoco>
