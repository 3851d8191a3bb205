<!-- Metals, glass and plastics under two soft lights, with depth of field. -->
<scene version="3.0.0">
  <default name="spp" value="128"/>
  <default name="resx" value="1280"/>
  <default name="resy" value="640"/>
  <integrator type="path"><integer name="max_depth" value="13"/></integrator>
  <sensor type="thinlens">
    <float name="fov" value="42"/>
    <float name="aperture_radius" value="0.07"/>
    <float name="focus_distance" value="8.7"/>
    <transform name="to_world"><lookat origin="0, 2.3, 9" target="0, 0.55, 0" up="0, 1, 0"/></transform>
    <sampler type="independent"><integer name="sample_count" value="$spp"/></sampler>
    <film type="hdrfilm">
      <integer name="width" value="$resx"/>
      <integer name="height" value="$resy"/>
      <rfilter type="tent"/>
    </film>
  </sensor>

  <shape type="rectangle">
    <transform name="to_world"><scale value="30"/><rotate x="1" angle="-90"/></transform>
    <bsdf type="roughplastic">
      <string name="distribution" value="ggx"/>
      <float name="alpha" value="0.08"/>
      <texture type="checkerboard" name="diffuse_reflectance">
        <rgb name="color0" value="0.5, 0.5, 0.52"/>
        <rgb name="color1" value="0.26, 0.27, 0.3"/>
        <transform name="to_uv"><scale value="34"/><rotate z="1" angle="30"/></transform>
      </texture>
    </bsdf>
  </shape>
  <shape type="sphere">
    <point name="center" value="0, 0.9, 0.4"/>
    <float name="radius" value="0.9"/>
    <bsdf type="dielectric">
      <float name="int_ior" value="1.5"/>
    </bsdf>
  </shape>
  <shape type="sphere">
    <point name="center" value="-1.85, 0.85, -0.4"/>
    <float name="radius" value="0.85"/>
    <bsdf type="roughconductor">
      <string name="material" value="Au"/>
      <string name="distribution" value="ggx"/>
      <float name="alpha" value="0.09"/>
    </bsdf>
  </shape>
  <shape type="sphere">
    <point name="center" value="1.9, 0.85, -0.3"/>
    <float name="radius" value="0.85"/>
    <bsdf type="roughplastic">
      <rgb name="diffuse_reflectance" value="0.7, 0.04, 0.03"/>
      <string name="distribution" value="ggx"/>
      <float name="alpha" value="0.02"/>
      <boolean name="nonlinear" value="true"/>
    </bsdf>
  </shape>
  <shape type="sphere">
    <point name="center" value="-1.15, 0.36, 1.9"/>
    <float name="radius" value="0.36"/>
    <bsdf type="roughplastic">
      <rgb name="diffuse_reflectance" value="0.02, 0.2, 0.62"/>
      <string name="distribution" value="ggx"/>
      <float name="alpha" value="0.12"/>
      <boolean name="nonlinear" value="true"/>
    </bsdf>
  </shape>
  <shape type="sphere">
    <point name="center" value="1.25, 0.4, 2"/>
    <float name="radius" value="0.4"/>
    <bsdf type="roughdielectric">
      <string name="distribution" value="ggx"/>
      <float name="alpha" value="0.12"/>
      <rgb name="specular_transmittance" value="0.7, 0.95, 0.85"/>
    </bsdf>
  </shape>
  <shape type="sphere">
    <point name="center" value="-2.45, 0.3, 1.5"/>
    <float name="radius" value="0.3"/>
    <bsdf type="conductor">
      <string name="material" value="Ag"/>
    </bsdf>
  </shape>
  <shape type="sphere">
    <point name="center" value="2.35, 0.28, 1.7"/>
    <float name="radius" value="0.28"/>
    <bsdf type="roughconductor">
      <string name="material" value="Cu"/>
      <string name="distribution" value="ggx"/>
      <float name="alpha" value="0.2"/>
    </bsdf>
  </shape>
  <shape type="sphere">
    <point name="center" value="0.25, 0.17, 2.5"/>
    <float name="radius" value="0.17"/>
    <bsdf type="diffuse">
      <rgb name="reflectance" value="0.85, 0.8, 0.7"/>
    </bsdf>
  </shape>
  <shape type="sphere">
    <point name="center" value="0.95, 0.95, -3"/>
    <float name="radius" value="0.95"/>
    <bsdf type="roughconductor">
      <string name="material" value="Al"/>
      <string name="distribution" value="ggx"/>
      <float name="alpha" value="0.02"/>
    </bsdf>
  </shape>
  <shape type="sphere">
    <point name="center" value="-3.7, 0.7, -3.2"/>
    <float name="radius" value="0.7"/>
    <bsdf type="roughplastic">
      <rgb name="diffuse_reflectance" value="0.04, 0.4, 0.25"/>
      <string name="distribution" value="ggx"/>
      <float name="alpha" value="0.05"/>
      <boolean name="nonlinear" value="true"/>
    </bsdf>
  </shape>
  <shape type="sphere">
    <point name="center" value="4, 0.6, -2.8"/>
    <float name="radius" value="0.6"/>
    <bsdf type="diffuse">
      <rgb name="reflectance" value="0.85, 0.5, 0.08"/>
    </bsdf>
  </shape>
  <shape type="rectangle">
    <transform name="to_world">
      <scale x="1.8" y="1.3"/>
      <lookat origin="-5, 7, 2" target="0, 0.5, 0" up="0, 1, 0"/>
    </transform>
    <emitter type="area"><rgb name="radiance" value="17, 15, 12.5"/></emitter>
  </shape>
  <shape type="rectangle">
    <transform name="to_world">
      <scale x="0.6" y="2"/>
      <lookat origin="7, 4.5, -1" target="0, 0.5, 0" up="0, 1, 0"/>
    </transform>
    <emitter type="area"><rgb name="radiance" value="6, 8, 11"/></emitter>
  </shape>
  <emitter type="constant"><rgb name="radiance" value="0.1, 0.115, 0.15"/></emitter>
</scene>
