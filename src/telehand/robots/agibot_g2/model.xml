<mujoco model="agibot_g2">
  <!-- Joint origins, axes and ranges are from EVA-Client (Apache-2.0). Shapes and cameras are our own estimates.
       The linkage grippers are simplified to parallel jaws. -->
  <include file="../common.xml"/>
  <worldbody>
    <body name="base_link">
      <geom class="trim" type="box" pos="0 0 0.08" size="0.32 0.26 0.07" material="white"/>
      <body name="body_link1" pos="0.102 0 0.144">
        <joint name="idx01_body_joint1" axis="0 1 0" range="-1.0822 0.0001"/>
        <geom class="trim" type="cylinder" fromto="0 -0.1 0 0 0.1 0" size="0.075" material="dark"/>
        <geom class="trim" type="capsule" fromto="0 0 0 0 0 0.36" size="0.07" material="white"/>
        <body name="body_link2" pos="0 0 0.36">
          <joint name="idx02_body_joint2" axis="0 1 0" range="-0.0001 2.653"/>
          <geom class="trim" type="cylinder" fromto="0 -0.1 0 0 0.1 0" size="0.075" material="dark"/>
          <geom class="shell" type="capsule" fromto="0 0 0.05 0 0 0.33" size="0.07" material="white"/>
          <body name="body_link3" pos="0 0 0.38">
            <joint name="idx03_body_joint3" axis="0 1 0" range="-1.907 1.039"/>
            <body name="body_link4">
              <joint name="idx04_body_joint4" axis="1 0 0" range="-0.4364 0.4364"/>
              <geom class="trim" type="capsule" fromto="0 0 0 0 0 0.1" size="0.08" material="dark"/>
              <body name="body_link5" pos="0 0 0.149">
                <joint name="idx05_body_joint5" axis="0 0 1" range="-3.0456 3.0456"/>
                <geom class="shell" type="capsule" fromto="0 0 0.05 0 0 0.3" size="0.105" material="white"/>
                <geom class="trim" type="cylinder" fromto="-0.013 0 0.38 -0.013 0 0.52" size="0.035" material="dark"/>
                <body name="arm_base_link" pos="0 0 0.3085" euler="-1.5707963267948966 0.0 0.0">
                  <body name="arm_l_link1" pos="0 0 0.069">
                    <joint name="idx21_arm_l_joint1" axis="0 0 1" range="-3.0718 3.0718"/>
                    <geom class="trim" type="capsule" fromto="0 0 0.03 0 0 0.15" size="0.055" material="white"/>
                    <body name="arm_l_link2" pos="0 0 0.1745" euler="1.5708 0.0 0.0">
                      <joint name="idx22_arm_l_joint2" axis="0 0 1" range="-2.0595 2.0595"/>
                      <geom class="trim" type="cylinder" fromto="0 0 -0.06 0 0 0.06" size="0.058" material="accent"/>
                      <body name="arm_l_link3" euler="-1.5708 0.0 0.0">
                        <joint name="idx23_arm_l_joint3" axis="0 0 1" range="-3.0718 3.0718"/>
                        <geom class="shell" type="capsule" fromto="0 0 0.09 0 0 0.28" size="0.048" material="white"/>
                        <body name="arm_l_link4" pos="0.0105 0 0.332" euler="1.5708 0.0 0.0">
                          <joint name="idx24_arm_l_joint4" axis="0 0 1" range="-2.4959 1.0123"/>
                          <geom class="trim" type="cylinder" fromto="0 0 -0.05 0 0 0.05" size="0.048" material="dark"/>
                          <body name="arm_l_link5" pos="-0.0105 0 0" euler="-1.5708 0.0 0.0">
                            <joint name="idx25_arm_l_joint5" axis="0 0 1" range="-3.0718 3.0718"/>
                            <geom class="shell" type="capsule" fromto="0 0 0.07 0 0 0.24" size="0.04" material="white"/>
                            <body name="arm_l_link6" pos="0 0 0.278" euler="1.5708 0.0 0.0">
                              <joint name="idx26_arm_l_joint6" axis="0 0 1" range="-1.0123 1.0123"/>
                              <body name="arm_l_link7" euler="1.5708 0.0 1.5708">
                                <joint name="idx27_arm_l_joint7" axis="0 0 1" range="-1.5359 1.5359"/>
                                <geom class="trim" type="capsule" fromto="0 0 0 0.07 0 0" size="0.036" material="dark"/>
                                <body name="arm_l_end_link" pos="0.09 0 0" euler="3.141592653589793 -1.5707963267948966 0.0">
                                  <geom class="shell" type="capsule" fromto="0 0 0 0 0 0.04" size="0.036" material="white"/>
                                  <geom class="trim" type="box" pos="0 0 0.072" size="0.056 0.018 0.012" material="dark"/>
                                  <camera name="hand_left" pos="0 -0.075 0.03" xyaxes="1 0 0 0 -0.915 0.404" fovy="70"/>
                                  <body name="gripper_l_center_link" pos="0 0 0.14308"/>
                                  <body name="left_finger1" pos="0 0 0.084">
                                    <joint class="finger" name="left_finger1" axis="1 0 0" range="0 0.045"/>
                                    <geom class="finger" pos="0.005 0 0.036" size="0.005 0.011 0.036"/>
                                  </body>
                                  <body name="left_finger2" pos="0 0 0.084">
                                    <joint class="finger" name="left_finger2" axis="-1 0 0" range="0 0.045"/>
                                    <geom class="finger" pos="-0.005 0 0.036" size="0.005 0.011 0.036"/>
                                  </body>
                                </body>
                              </body>
                            </body>
                          </body>
                        </body>
                      </body>
                    </body>
                  </body>
                  <body name="arm_r_link1" pos="0 0 -0.069" euler="3.141592653589793 0.0 0.0">
                    <joint name="idx61_arm_r_joint1" axis="0 0 1" range="-3.0718 3.0718"/>
                    <geom class="trim" type="capsule" fromto="0 0 0.03 0 0 0.15" size="0.055" material="white"/>
                    <body name="arm_r_link2" pos="0 0 0.1745" euler="1.5707963267948966 0.0 0.0">
                      <joint name="idx62_arm_r_joint2" axis="0 0 1" range="-2.0595 2.0595"/>
                      <geom class="trim" type="cylinder" fromto="0 0 -0.06 0 0 0.06" size="0.058" material="accent"/>
                      <body name="arm_r_link3" euler="-1.5707963267948966 0.0 0.0">
                        <joint name="idx63_arm_r_joint3" axis="0 0 1" range="-3.0718 3.0718"/>
                        <geom class="shell" type="capsule" fromto="0 0 0.09 0 0 0.28" size="0.048" material="white"/>
                        <body name="arm_r_link4" pos="0.0105 0 0.332" euler="1.5707963267948966 0.0 0.0">
                          <joint name="idx64_arm_r_joint4" axis="0 0 1" range="-2.4959 1.0123"/>
                          <geom class="trim" type="cylinder" fromto="0 0 -0.05 0 0 0.05" size="0.048" material="dark"/>
                          <body name="arm_r_link5" pos="-0.0105 0 0" euler="-1.5707963267948966 0.0 0.0">
                            <joint name="idx65_arm_r_joint5" axis="0 0 1" range="-3.0718 3.0718"/>
                            <geom class="shell" type="capsule" fromto="0 0 0.07 0 0 0.24" size="0.04" material="white"/>
                            <body name="arm_r_link6" pos="0 0 0.278" euler="1.5707963267948966 0.0 0.0">
                              <joint name="idx66_arm_r_joint6" axis="0 0 1" range="-1.0123 1.0123"/>
                              <body name="arm_r_link7" euler="1.5707963267948966 0.0 1.5707963267948966">
                                <joint name="idx67_arm_r_joint7" axis="0 0 1" range="-1.5359 1.5359"/>
                                <geom class="trim" type="capsule" fromto="0 0 0 0.07 0 0" size="0.036" material="dark"/>
                                <body name="arm_r_end_link" pos="0.09 0 0" euler="3.141592653589793 -1.5707963267948966 0.0">
                                  <geom class="shell" type="capsule" fromto="0 0 0 0 0 0.04" size="0.036" material="white"/>
                                  <geom class="trim" type="box" pos="0 0 0.072" size="0.056 0.018 0.012" material="dark"/>
                                  <camera name="hand_right" pos="0 0.075 0.03" xyaxes="-1 0 0 0 0.915 0.404" fovy="70"/>
                                  <body name="gripper_r_center_link" pos="0 0 0.14308"/>
                                  <body name="right_finger1" pos="0 0 0.084">
                                    <joint class="finger" name="right_finger1" axis="1 0 0" range="0 0.045"/>
                                    <geom class="finger" pos="0.005 0 0.036" size="0.005 0.011 0.036"/>
                                  </body>
                                  <body name="right_finger2" pos="0 0 0.084">
                                    <joint class="finger" name="right_finger2" axis="-1 0 0" range="0 0.045"/>
                                    <geom class="finger" pos="-0.005 0 0.036" size="0.005 0.011 0.036"/>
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
                <body name="head_link1" pos="-0.013 0 0.496">
                  <joint name="idx11_head_joint1" axis="0 0 1" range="-0.781 0.781"/>
                  <body name="head_link2" pos="0.03335 0 0.07">
                    <joint name="idx12_head_joint2" axis="1 0 0" range="-0.151 0.151"/>
                    <body name="head_link3" pos="-0.03035 0 0">
                      <joint name="idx13_head_joint3" axis="0 1 0" range="-0.0181 0.5231"/>
                      <geom class="shell" type="capsule" fromto="0.01 0 0.04 0.01 0 0.07" size="0.085" material="white"/>
                      <geom class="trim" type="box" pos="0.075 0 0.06" size="0.02 0.06 0.022" material="dark"/>
                      <camera name="top_head" pos="0.11 0 0.06" xyaxes="0 -1 0 0.454 0 0.891" fovy="70"/>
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
    <exclude body1="body_link2" body2="body_link5"/>
    <exclude body1="body_link5" body2="head_link3"/>
    <exclude body1="arm_l_link3" body2="arm_l_link5"/>
    <exclude body1="arm_l_link5" body2="arm_l_end_link"/>
    <exclude body1="arm_r_link3" body2="arm_r_link5"/>
    <exclude body1="arm_r_link5" body2="arm_r_end_link"/>
  </contact>
</mujoco>
