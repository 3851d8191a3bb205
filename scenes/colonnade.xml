<!-- Instanced columns in low sunlight. -->
<scene version="3.0.0">
  <default name="spp" value="128"/>
  <default name="resx" value="1280"/>
  <default name="resy" value="640"/>
  <integrator type="path"><integer name="max_depth" value="13"/></integrator>
  <sensor type="perspective">
    <float name="fov" value="62"/>
    <transform name="to_world"><lookat origin="1.1, 1.5, 11" target="-0.3, 1.9, 0" up="0, 1, 0"/></transform>
    <sampler type="independent"><integer name="sample_count" value="$spp"/></sampler>
    <film type="hdrfilm">
      <integer name="width" value="$resx"/>
      <integer name="height" value="$resy"/>
      <rfilter type="tent"/>
    </film>
  </sensor>

  <bsdf type="diffuse" id="stone"><rgb name="reflectance" value="0.68, 0.6, 0.5"/></bsdf>
  <shape type="shapegroup" id="bay">
    <shape type="cylinder">
      <point name="p0" value="-2.4, 0, 0"/>
      <point name="p1" value="-2.4, 4, 0"/>
      <float name="radius" value="0.3"/>
      <ref id="stone"/>
    </shape>
    <shape type="cube">
      <transform name="to_world"><scale value="0.42, 0.12, 0.42"/><translate value="-2.4, 0.12, 0"/></transform>
      <ref id="stone"/>
    </shape>
    <shape type="cube">
      <transform name="to_world"><scale value="0.42, 0.1, 0.42"/><translate value="-2.4, 3.9, 0"/></transform>
      <ref id="stone"/>
    </shape>
    <shape type="cylinder">
      <point name="p0" value="2.4, 0, 0"/>
      <point name="p1" value="2.4, 4, 0"/>
      <float name="radius" value="0.3"/>
      <ref id="stone"/>
    </shape>
    <shape type="cube">
      <transform name="to_world"><scale value="0.42, 0.12, 0.42"/><translate value="2.4, 0.12, 0"/></transform>
      <ref id="stone"/>
    </shape>
    <shape type="cube">
      <transform name="to_world"><scale value="0.42, 0.1, 0.42"/><translate value="2.4, 3.9, 0"/></transform>
      <ref id="stone"/>
    </shape>
    <shape type="cube">
      <transform name="to_world"><scale value="3.1, 0.2, 0.3"/><translate value="0, 4.2, 0"/></transform>
      <ref id="stone"/>
    </shape>
  </shape>
  <shape type="instance"><ref id="bay"/><transform name="to_world"><translate z="7.0"/></transform></shape>
  <shape type="instance"><ref id="bay"/><transform name="to_world"><translate z="4.8"/></transform></shape>
  <shape type="instance"><ref id="bay"/><transform name="to_world"><translate z="2.6"/></transform></shape>
  <shape type="instance"><ref id="bay"/><transform name="to_world"><translate z="0.4"/></transform></shape>
  <shape type="instance"><ref id="bay"/><transform name="to_world"><translate z="-1.8"/></transform></shape>
  <shape type="instance"><ref id="bay"/><transform name="to_world"><translate z="-4.0"/></transform></shape>
  <shape type="instance"><ref id="bay"/><transform name="to_world"><translate z="-6.2"/></transform></shape>
  <shape type="instance"><ref id="bay"/><transform name="to_world"><translate z="-8.4"/></transform></shape>
  <shape type="instance"><ref id="bay"/><transform name="to_world"><translate z="-10.6"/></transform></shape>
  <shape type="instance"><ref id="bay"/><transform name="to_world"><translate z="-12.8"/></transform></shape>
  <shape type="instance"><ref id="bay"/><transform name="to_world"><translate z="-15.0"/></transform></shape>
  <shape type="instance"><ref id="bay"/><transform name="to_world"><translate z="-17.2"/></transform></shape>
  <shape type="instance"><ref id="bay"/><transform name="to_world"><translate z="-19.4"/></transform></shape>
  <shape type="instance"><ref id="bay"/><transform name="to_world"><translate z="-21.6"/></transform></shape>
  <shape type="rectangle">
    <transform name="to_world"><scale value="400"/><rotate x="1" angle="-90"/></transform>
    <bsdf type="roughplastic">
      <string name="distribution" value="ggx"/>
      <float name="alpha" value="0.15"/>
      <rgb name="diffuse_reflectance" value="0.42, 0.24, 0.16"/>
    </bsdf>
  </shape>
  <shape type="sphere">
    <point name="center" value="-0.2, 0.9, 3"/>
    <float name="radius" value="0.9"/>
    <bsdf type="roughconductor">
      <string name="material" value="Au"/>
      <string name="distribution" value="ggx"/>
      <float name="alpha" value="0.04"/>
    </bsdf>
  </shape>
  <emitter type="directional">
    <vector name="direction" value="0.75, -0.55, -0.36"/>
    <rgb name="irradiance" value="3.6, 3, 2.3"/>
  </emitter>
  <emitter type="constant"><rgb name="radiance" value="0.25, 0.4, 0.7"/></emitter>
</scene>
