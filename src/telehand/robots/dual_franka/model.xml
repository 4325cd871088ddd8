<mujoco model="dual_franka">
  <!-- Joint origins, axes and ranges are from EVA-Client (Apache-2.0). Shapes and cameras are our own estimates. -->
  <include file="../common.xml"/>
  <worldbody>
    <camera name="cam_high" pos="1.45 0 0.85" xyaxes="0 1 0 -0.522 0 0.853" fovy="50"/>
    <geom class="trim" type="box" pos="0 0 -0.03" size="0.11 0.09 0.09" material="dark"/>
    <geom class="trim" type="box" pos="0 0 -0.39" size="0.06 0.06 0.28" material="dark"/>
    <body name="left_base_link" pos="0.036395 0.050681 0.0508858" quat="0.865806672 -0.436878319 0.022287915 -0.242939065">
      <body name="left_link0">
        <geom class="shell" type="capsule" fromto="0 0 0.03 0 0 0.11" size="0.06" material="white"/>
        <geom class="trim" type="cylinder" fromto="0 0 0.135 0 0 0.145" size="0.062" material="dark"/>
        <body name="left_link1" pos="0 0 0.333">
          <joint name="left_joint1" axis="0 0 1" range="-2.8973 2.8973"/>
          <geom class="shell" type="capsule" fromto="0 0 -0.14 0 0 -0.02" size="0.055" material="white"/>
          <body name="left_link2" euler="-1.57079632679 0.0 0.0">
            <joint name="left_joint2" axis="0 0 1" range="-1.7628 1.7628"/>
            <geom class="trim" type="cylinder" fromto="0 0 -0.075 0 0 0.075" size="0.058" material="dark"/>
            <geom class="shell" type="capsule" fromto="0 -0.02 0 0 -0.16 0" size="0.055" material="white"/>
            <body name="left_link3" pos="0 -0.316 0" euler="1.57079632679 0.0 0.0">
              <joint name="left_joint3" axis="0 0 1" range="-2.8973 2.8973"/>
              <geom class="shell" type="capsule" fromto="0 0 -0.12 0.06 0 -0.02" size="0.052" material="white"/>
              <body name="left_link4" pos="0.0825 0 0" euler="1.57079632679 0.0 0.0">
                <joint name="left_joint4" axis="0 0 1" range="-3.0718 -0.0698"/>
                <geom class="trim" type="cylinder" fromto="0 0 -0.07 0 0 0.07" size="0.055" material="dark"/>
                <geom class="shell" type="capsule" fromto="-0.02 0.02 0 -0.0825 0.1 0" size="0.052" material="white"/>
                <body name="left_link5" pos="-0.0825 0.384 0" euler="-1.57079632679 0.0 0.0">
                  <joint name="left_joint5" axis="0 0 1" range="-2.8973 2.8973"/>
                  <geom class="shell" type="capsule" fromto="0 0 -0.23 0 0.05 -0.03" size="0.045" material="white"/>
                  <body name="left_link6" euler="1.57079632679 0.0 0.0">
                    <joint name="left_joint6" axis="0 0 1" range="-0.0175 3.7525"/>
                    <geom class="trim" type="cylinder" fromto="0 0 -0.04 0 0 0.085" size="0.046" material="dark"/>
                    <geom class="shell" type="capsule" fromto="0 0 0 0.088 0 0" size="0.045" material="white"/>
                    <body name="left_link7" pos="0.088 0 0" euler="1.57079632679 0.0 0.0">
                      <joint name="left_joint7" axis="0 0 1" range="-2.8973 2.8973"/>
                      <geom class="shell" type="capsule" fromto="0 0 0 0 0 0.07" size="0.042" material="white"/>
                      <geom class="trim" type="cylinder" fromto="0 0 0.085 0 0 0.107" size="0.043" material="accent"/>
                      <body name="left_link8" pos="0 0 0.107">
                        <body name="left_hand" euler="0.0 0.0 -0.785398163397">
                          <geom class="shell" type="capsule" fromto="0 -0.07 0.032 0 0.07 0.032" size="0.03" material="white"/>
                          <camera name="cam_left_wrist" pos="0.08 0 0.02" xyaxes="0 1 0 0.882 0 0.471" fovy="70"/>
                          <body name="left_ee_link" pos="0 0 0.1"/>
                          <body name="left_finger1" pos="0 0 0.0584">
                            <joint class="finger" name="left_finger1" axis="0 1 0" range="0 0.04"/>
                            <geom class="finger" pos="0 0.006 0.027" size="0.011 0.006 0.027"/>
                          </body>
                          <body name="left_finger2" pos="0 0 0.0584">
                            <joint class="finger" name="left_finger2" axis="0 -1 0" range="0 0.04"/>
                            <geom class="finger" pos="0 -0.006 0.027" size="0.011 0.006 0.027"/>
                          </body>
                        </body>
                      </body>
                    </body>
                  </body>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
    <body name="right_base_link" pos="0.036395 -0.050681 0.0508858" quat="0.865806672 0.436878319 0.022287915 0.242939065">
      <body name="right_link0">
        <geom class="shell" type="capsule" fromto="0 0 0.03 0 0 0.11" size="0.06" material="white"/>
        <geom class="trim" type="cylinder" fromto="0 0 0.135 0 0 0.145" size="0.062" material="dark"/>
        <body name="right_link1" pos="0 0 0.333">
          <joint name="right_joint1" axis="0 0 1" range="-2.8973 2.8973"/>
          <geom class="shell" type="capsule" fromto="0 0 -0.14 0 0 -0.02" size="0.055" material="white"/>
          <body name="right_link2" euler="-1.57079632679 0.0 0.0">
            <joint name="right_joint2" axis="0 0 1" range="-1.7628 1.7628"/>
            <geom class="trim" type="cylinder" fromto="0 0 -0.075 0 0 0.075" size="0.058" material="dark"/>
            <geom class="shell" type="capsule" fromto="0 -0.02 0 0 -0.16 0" size="0.055" material="white"/>
            <body name="right_link3" pos="0 -0.316 0" euler="1.57079632679 0.0 0.0">
              <joint name="right_joint3" axis="0 0 1" range="-2.8973 2.8973"/>
              <geom class="shell" type="capsule" fromto="0 0 -0.12 0.06 0 -0.02" size="0.052" material="white"/>
              <body name="right_link4" pos="0.0825 0 0" euler="1.57079632679 0.0 0.0">
                <joint name="right_joint4" axis="0 0 1" range="-3.0718 -0.0698"/>
                <geom class="trim" type="cylinder" fromto="0 0 -0.07 0 0 0.07" size="0.055" material="dark"/>
                <geom class="shell" type="capsule" fromto="-0.02 0.02 0 -0.0825 0.1 0" size="0.052" material="white"/>
                <body name="right_link5" pos="-0.0825 0.384 0" euler="-1.57079632679 0.0 0.0">
                  <joint name="right_joint5" axis="0 0 1" range="-2.8973 2.8973"/>
                  <geom class="shell" type="capsule" fromto="0 0 -0.23 0 0.05 -0.03" size="0.045" material="white"/>
                  <body name="right_link6" euler="1.57079632679 0.0 0.0">
                    <joint name="right_joint6" axis="0 0 1" range="-0.0175 3.7525"/>
                    <geom class="trim" type="cylinder" fromto="0 0 -0.04 0 0 0.085" size="0.046" material="dark"/>
                    <geom class="shell" type="capsule" fromto="0 0 0 0.088 0 0" size="0.045" material="white"/>
                    <body name="right_link7" pos="0.088 0 0" euler="1.57079632679 0.0 0.0">
                      <joint name="right_joint7" axis="0 0 1" range="-2.8973 2.8973"/>
                      <geom class="shell" type="capsule" fromto="0 0 0 0 0 0.07" size="0.042" material="white"/>
                      <geom class="trim" type="cylinder" fromto="0 0 0.085 0 0 0.107" size="0.043" material="accent"/>
                      <body name="right_link8" pos="0 0 0.107">
                        <body name="right_hand" euler="0.0 0.0 -0.785398163397">
                          <geom class="shell" type="capsule" fromto="0 -0.07 0.032 0 0.07 0.032" size="0.03" material="white"/>
                          <camera name="cam_right_wrist" pos="0.08 0 0.02" xyaxes="0 1 0 0.882 0 0.471" fovy="70"/>
                          <body name="right_ee_link" pos="0 0 0.1"/>
                          <body name="right_finger1" pos="0 0 0.0584">
                            <joint class="finger" name="right_finger1" axis="0 1 0" range="0 0.04"/>
                            <geom class="finger" pos="0 0.006 0.027" size="0.011 0.006 0.027"/>
                          </body>
                          <body name="right_finger2" pos="0 0 0.0584">
                            <joint class="finger" name="right_finger2" axis="0 -1 0" range="0 0.04"/>
                            <geom class="finger" pos="0 -0.006 0.027" size="0.011 0.006 0.027"/>
                          </body>
                        </body>
                      </body>
                    </body>
                  </body>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <contact>
    <!-- Near neighbours, whose capsules overlap by design. -->
    <exclude body1="left_link0" body2="left_link1"/>
    <exclude body1="left_link0" body2="left_link2"/>
    <exclude body1="left_link1" body2="left_link3"/>
    <exclude body1="left_link2" body2="left_link4"/>
    <exclude body1="left_link3" body2="left_link5"/>
    <exclude body1="left_link5" body2="left_link7"/>
    <exclude body1="right_link0" body2="right_link1"/>
    <exclude body1="right_link0" body2="right_link2"/>
    <exclude body1="right_link1" body2="right_link3"/>
    <exclude body1="right_link2" body2="right_link4"/>
    <exclude body1="right_link3" body2="right_link5"/>
    <exclude body1="right_link5" body2="right_link7"/>
    <exclude body1="left_link0" body2="right_link1"/>
    <exclude body1="left_link1" body2="right_link0"/>
    <exclude body1="left_link1" body2="right_link1"/>
  </contact>
</mujoco>
