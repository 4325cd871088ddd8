<mujoco model="arx_x5">
  <!-- Joint origins, axes and ranges are from EVA-Client (Apache-2.0). Shapes and cameras are our own estimates.
       The arms stand on separate bases; robot.base_positions_m moves them. -->
  <include file="../common.xml"/>
  <worldbody>
    <camera name="cam_high" pos="0.95 0 0.62" xyaxes="0 1 0 -0.549 0 0.836" fovy="50"/>
    <body name="left_base_link" pos="0 0.25 0">
      <geom class="trim" type="box" pos="0 0 0.006" size="0.05 0.05 0.006" material="dark"/>
      <geom class="shell" type="capsule" fromto="0 0 0.036 0 0 0.04" size="0.035" material="dark"/>
      <body name="left_link1" pos="0 0 0.0605">
        <joint name="left_joint1" axis="0 0 1" range="-2.617993878 3.141592654"/>
        <geom class="trim" type="cylinder" fromto="0.02 -0.036 0.04 0.02 0.036 0.04" size="0.033" material="accent"/>
        <geom class="trim" type="cylinder" fromto="0 0 0 0 0 0.03" size="0.03" material="dark"/>
        <body name="left_link2" pos="0.02 0 0.04">
          <joint name="left_joint2" axis="0 1 0" range="0 3.665191429"/>
          <geom class="shell" type="capsule" fromto="-0.03 0 0 -0.24 0 0" size="0.022" material="white"/>
          <geom class="trim" type="cylinder" fromto="-0.264 -0.034 0 -0.264 0.034 0" size="0.031" material="dark"/>
          <body name="left_link3" pos="-0.264 0 0" euler="3.1416 0.0 0.0">
            <joint name="left_joint3" axis="0 1 0" range="0 3.141592654"/>
            <geom class="trim" type="capsule" fromto="0 0 0 0.05 0 -0.056" size="0.018" material="white"/>
            <geom class="shell" type="capsule" fromto="0.07 0 -0.056 0.22 0 -0.056" size="0.02" material="white"/>
            <geom class="trim" type="cylinder" fromto="0.245 -0.03 -0.056 0.245 0.03 -0.056" size="0.025" material="dark"/>
            <body name="left_link4" pos="0.245 0 -0.056">
              <joint name="left_joint4" axis="0 1 0" range="-1.570796327 1.570796327"/>
              <geom class="shell" type="capsule" fromto="0.01 0 -0.01 0.06 0 -0.075" size="0.016" material="white"/>
              <body name="left_link5" pos="0.06775 0.0005 -0.0865">
                <joint name="left_joint5" axis="0 0 1" range="-1.570796327 1.570796327"/>
                <geom class="trim" type="cylinder" fromto="0 0 -0.005 0 0 0.05" size="0.024" material="dark"/>
                <geom class="trim" type="capsule" fromto="0 0 0.05 0.01 0 0.0865" size="0.02" material="white"/>
                <body name="left_link6" pos="0.02895 0 0.0865" euler="-3.1416 0.0 0.0">
                  <joint name="left_joint6" axis="1 0 0" range="-2.094395102 2.094395102"/>
                  <geom class="shell" type="capsule" fromto="0.01 0 0 0.05 0 0" size="0.03" material="white"/>
                  <geom class="trim" type="box" pos="0.075 0 0" size="0.012 0.058 0.018" material="dark"/>
                  <camera name="cam_left_wrist" pos="0.05 0 0.07" xyaxes="0 -1 0 0.423 0 0.906" fovy="70"/>
                  <body name="left_finger1" pos="0.08657 0 0">
                    <joint class="finger" name="left_finger1" axis="0 1 0" range="0 0.044"/>
                    <geom class="finger" pos="0.04 0.005 0" size="0.04 0.005 0.011"/>
                  </body>
                  <body name="left_finger2" pos="0.08657 0 0">
                    <joint class="finger" name="left_finger2" axis="0 -1 0" range="0 0.044"/>
                    <geom class="finger" pos="0.04 -0.005 0" size="0.04 0.005 0.011"/>
                  </body>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
    <body name="right_base_link" pos="0 -0.25 0">
      <geom class="trim" type="box" pos="0 0 0.006" size="0.05 0.05 0.006" material="dark"/>
      <geom class="shell" type="capsule" fromto="0 0 0.036 0 0 0.04" size="0.035" material="dark"/>
      <body name="right_link1" pos="0 0 0.0605">
        <joint name="right_joint1" axis="0 0 1" range="-2.617993878 3.141592654"/>
        <geom class="trim" type="cylinder" fromto="0.02 -0.036 0.04 0.02 0.036 0.04" size="0.033" material="accent"/>
        <geom class="trim" type="cylinder" fromto="0 0 0 0 0 0.03" size="0.03" material="dark"/>
        <body name="right_link2" pos="0.02 0 0.04">
          <joint name="right_joint2" axis="0 1 0" range="0 3.665191429"/>
          <geom class="shell" type="capsule" fromto="-0.03 0 0 -0.24 0 0" size="0.022" material="white"/>
          <geom class="trim" type="cylinder" fromto="-0.264 -0.034 0 -0.264 0.034 0" size="0.031" material="dark"/>
          <body name="right_link3" pos="-0.264 0 0" euler="3.1416 0.0 0.0">
            <joint name="right_joint3" axis="0 1 0" range="0 3.141592654"/>
            <geom class="trim" type="capsule" fromto="0 0 0 0.05 0 -0.056" size="0.018" material="white"/>
            <geom class="shell" type="capsule" fromto="0.07 0 -0.056 0.22 0 -0.056" size="0.02" material="white"/>
            <geom class="trim" type="cylinder" fromto="0.245 -0.03 -0.056 0.245 0.03 -0.056" size="0.025" material="dark"/>
            <body name="right_link4" pos="0.245 0 -0.056">
              <joint name="right_joint4" axis="0 1 0" range="-1.570796327 1.570796327"/>
              <geom class="shell" type="capsule" fromto="0.01 0 -0.01 0.06 0 -0.075" size="0.016" material="white"/>
              <body name="right_link5" pos="0.06775 0.0005 -0.0865">
                <joint name="right_joint5" axis="0 0 1" range="-1.570796327 1.570796327"/>
                <geom class="trim" type="cylinder" fromto="0 0 -0.005 0 0 0.05" size="0.024" material="dark"/>
                <geom class="trim" type="capsule" fromto="0 0 0.05 0.01 0 0.0865" size="0.02" material="white"/>
                <body name="right_link6" pos="0.02895 0 0.0865" euler="-3.1416 0.0 0.0">
                  <joint name="right_joint6" axis="1 0 0" range="-2.094395102 2.094395102"/>
                  <geom class="shell" type="capsule" fromto="0.01 0 0 0.05 0 0" size="0.03" material="white"/>
                  <geom class="trim" type="box" pos="0.075 0 0" size="0.012 0.058 0.018" material="dark"/>
                  <camera name="cam_right_wrist" pos="0.05 0 0.07" xyaxes="0 -1 0 0.423 0 0.906" fovy="70"/>
                  <body name="right_finger1" pos="0.08657 0 0">
                    <joint class="finger" name="right_finger1" axis="0 1 0" range="0 0.044"/>
                    <geom class="finger" pos="0.04 0.005 0" size="0.04 0.005 0.011"/>
                  </body>
                  <body name="right_finger2" pos="0.08657 0 0">
                    <joint class="finger" name="right_finger2" axis="0 -1 0" range="0 0.044"/>
                    <geom class="finger" pos="0.04 -0.005 0" size="0.04 0.005 0.011"/>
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
    <exclude body1="left_base_link" body2="left_link2"/>
    <exclude body1="left_link2" body2="left_link4"/>
    <exclude body1="left_link4" body2="left_link6"/>
    <exclude body1="right_base_link" body2="right_link2"/>
    <exclude body1="right_link2" body2="right_link4"/>
    <exclude body1="right_link4" body2="right_link6"/>
  </contact>
</mujoco>
