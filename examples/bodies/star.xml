<!-- A crawler with three legs of two servos, and a tail. It faces +x. Punctuate adds the floor and
     drives the hinges, in this order. docs/crawler.md gives the rules for a body. -->
<mujoco model="star">
  <default>
    <joint range="-60 60" limited="true"/>
    <!-- These collide with the floor, and not with each other. -->
    <geom type="capsule" size="0.01" mass="0.05" contype="1" conaffinity="0"/>
  </default>
  <worldbody>
    <body name="hub">
      <freejoint/>
      <geom type="box" size="0.04 0.03 0.01" mass="0.15"/>
      <body pos="0.04 0 0">
        <joint name="front_hip" axis="0 1 0"/>
        <geom fromto="0 0 0 0.05 0 0"/>
        <body pos="0.05 0 0">
          <joint name="front_knee" axis="0 1 0"/>
          <geom fromto="0 0 0 0.03 0 -0.04"/>
        </body>
      </body>
      <body pos="-0.02 0.03 0">
        <joint name="left_hip" axis="0 0 1"/>
        <geom fromto="0 0 0 0 0.05 0"/>
        <body pos="0 0.05 0">
          <joint name="left_knee" axis="1 0 0"/>
          <geom fromto="0 0 0 0 0.03 -0.04"/>
        </body>
      </body>
      <body pos="-0.02 -0.03 0">
        <joint name="right_hip" axis="0 0 1"/>
        <geom fromto="0 0 0 0 -0.05 0"/>
        <body pos="0 -0.05 0">
          <joint name="right_knee" axis="1 0 0"/>
          <geom fromto="0 0 0 0 -0.03 -0.04"/>
        </body>
      </body>
      <body pos="-0.04 0 0">
        <joint name="tail" axis="0 1 0"/>
        <geom fromto="0 0 0 -0.07 0 -0.02"/>
      </body>
    </body>
  </worldbody>
</mujoco>
