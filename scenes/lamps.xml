<!-- A spiral of small lamps at night, which the light tree keeps clean. -->
<scene version="3.0.0">
  <default name="spp" value="128"/>
  <default name="resx" value="1280"/>
  <default name="resy" value="640"/>
  <integrator type="path"><integer name="max_depth" value="13"/></integrator>
  <sensor type="perspective">
    <float name="fov" value="48"/>
    <transform name="to_world"><lookat origin="0, 4.2, 10" target="0, 0.5, 0" up="0, 1, 0"/></transform>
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
      <float name="alpha" value="0.18"/>
      <rgb name="diffuse_reflectance" value="0.3"/>
    </bsdf>
  </shape>
  <shape type="sphere">
    <point name="center" value="0, 1, 0"/>
    <float name="radius" value="1"/>
    <bsdf type="roughconductor">
      <string name="material" value="Ag"/>
      <string name="distribution" value="ggx"/>
      <float name="alpha" value="0.06"/>
    </bsdf>
  </shape>
  <shape type="sphere">
    <point name="center" value="-2.3, 0.55, 1.4"/>
    <float name="radius" value="0.55"/>
    <bsdf type="roughplastic">
      <rgb name="diffuse_reflectance" value="0.8"/>
      <string name="distribution" value="ggx"/>
      <float name="alpha" value="0.1"/>
      <boolean name="nonlinear" value="true"/>
    </bsdf>
  </shape>
  <shape type="sphere">
    <point name="center" value="2.5, 0.65, 0.6"/>
    <float name="radius" value="0.65"/>
    <bsdf type="roughplastic">
      <rgb name="diffuse_reflectance" value="0.8"/>
      <string name="distribution" value="ggx"/>
      <float name="alpha" value="0.3"/>
      <boolean name="nonlinear" value="true"/>
    </bsdf>
  </shape>
  <shape type="sphere"><point name="center" value="1.30, 0.3, 0.00"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="40, 28, 10"/></emitter></shape>
  <shape type="sphere"><point name="center" value="-1.31, 0.3, 1.20"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="10, 40, 37"/></emitter></shape>
  <shape type="sphere"><point name="center" value="0.17, 0.3, -1.96"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="40, 10, 34"/></emitter></shape>
  <shape type="sphere"><point name="center" value="1.29, 0.3, 1.68"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="26, 40, 10"/></emitter></shape>
  <shape type="sphere"><point name="center" value="-2.21, 0.3, -0.39"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="10, 17, 40"/></emitter></shape>
  <shape type="sphere"><point name="center" value="1.98, 0.3, -1.26"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="40, 12, 10"/></emitter></shape>
  <shape type="sphere"><point name="center" value="-0.64, 0.3, 2.37"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="10, 40, 21"/></emitter></shape>
  <shape type="sphere"><point name="center" value="-1.17, 0.3, -2.26"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="29, 10, 40"/></emitter></shape>
  <shape type="sphere"><point name="center" value="1.18, 0.3, -2.52"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="40, 10, 24"/></emitter></shape>
  <shape type="sphere"><point name="center" value="0.86, 0.3, 2.73"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="16, 40, 10"/></emitter></shape>
  <shape type="sphere"><point name="center" value="-2.53, 0.3, -1.47"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="13, 10, 40"/></emitter></shape>
  <shape type="sphere"><point name="center" value="2.92, 0.3, -0.64"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="40, 22, 10"/></emitter></shape>
  <shape type="sphere"><point name="center" value="-1.76, 0.3, 2.50"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="10, 40, 31"/></emitter></shape>
  <shape type="sphere"><point name="center" value="-0.40, 0.3, -3.09"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="39, 10, 40"/></emitter></shape>
  <shape type="sphere"><point name="center" value="2.43, 0.3, 2.05"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="32, 40, 10"/></emitter></shape>
  <shape type="sphere"><point name="center" value="-3.24, 0.3, 0.13"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="10, 23, 40"/></emitter></shape>
  <shape type="sphere"><point name="center" value="2.33, 0.3, -2.32"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="40, 10, 14"/></emitter></shape>
  <shape type="sphere"><point name="center" value="-0.15, 0.3, 3.35"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="10, 40, 14"/></emitter></shape>
  <shape type="sphere"><point name="center" value="-2.18, 0.3, -2.61"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="23, 10, 40"/></emitter></shape>
  <shape type="sphere"><point name="center" value="3.42, 0.3, 0.46"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="40, 32, 10"/></emitter></shape>
  <shape type="sphere"><point name="center" value="-2.88, 0.3, 2.00"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="10, 39, 40"/></emitter></shape>
  <shape type="sphere"><point name="center" value="0.78, 0.3, -3.47"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="40, 10, 31"/></emitter></shape>
  <shape type="sphere"><point name="center" value="1.79, 0.3, 3.13"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="22, 40, 10"/></emitter></shape>
  <shape type="sphere"><point name="center" value="-3.48, 0.3, -1.11"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="10, 13, 40"/></emitter></shape>
  <shape type="sphere"><point name="center" value="3.36, 0.3, -1.55"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="40, 16, 10"/></emitter></shape>
  <shape type="sphere"><point name="center" value="-1.44, 0.3, 3.45"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="10, 40, 24"/></emitter></shape>
  <shape type="sphere"><point name="center" value="-1.28, 0.3, -3.56"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="33, 10, 40"/></emitter></shape>
  <shape type="sphere"><point name="center" value="3.39, 0.3, 1.78"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="38, 40, 10"/></emitter></shape>
  <shape type="sphere"><point name="center" value="-3.75, 0.3, 0.99"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="10, 29, 40"/></emitter></shape>
  <shape type="sphere"><point name="center" value="2.12, 0.3, -3.29"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="40, 10, 21"/></emitter></shape>
  <shape type="sphere"><point name="center" value="0.67, 0.3, 3.90"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="12, 40, 10"/></emitter></shape>
  <shape type="sphere"><point name="center" value="-3.16, 0.3, -2.45"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="17, 10, 40"/></emitter></shape>
  <shape type="sphere"><point name="center" value="4.03, 0.3, -0.33"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="40, 26, 10"/></emitter></shape>
  <shape type="sphere"><point name="center" value="-2.77, 0.3, 3.00"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="10, 40, 34"/></emitter></shape>
  <shape type="sphere"><point name="center" value="0.02, 0.3, -4.12"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="40, 10, 37"/></emitter></shape>
  <shape type="sphere"><point name="center" value="2.79, 0.3, 3.08"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="28, 40, 10"/></emitter></shape>
  <shape type="sphere"><point name="center" value="-4.18, 0.3, -0.39"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="10, 19, 40"/></emitter></shape>
  <shape type="sphere"><point name="center" value="3.37, 0.3, -2.56"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="40, 10, 11"/></emitter></shape>
  <shape type="sphere"><point name="center" value="-0.76, 0.3, 4.20"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="10, 40, 18"/></emitter></shape>
  <shape type="sphere"><point name="center" value="-2.30, 0.3, -3.65"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="27, 10, 40"/></emitter></shape>
  <shape type="sphere"><point name="center" value="4.19, 0.3, 1.15"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="40, 36, 10"/></emitter></shape>
  <shape type="sphere"><point name="center" value="-3.90, 0.3, 2.00"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="10, 36, 40"/></emitter></shape>
  <shape type="sphere"><point name="center" value="1.54, 0.3, -4.14"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="40, 10, 27"/></emitter></shape>
  <shape type="sphere"><point name="center" value="1.68, 0.3, 4.12"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="18, 40, 10"/></emitter></shape>
  <shape type="sphere"><point name="center" value="-4.06, 0.3, -1.92"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="11, 10, 40"/></emitter></shape>
  <shape type="sphere"><point name="center" value="4.32, 0.3, -1.33"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="40, 19, 10"/></emitter></shape>
  <shape type="sphere"><point name="center" value="-2.30, 0.3, 3.93"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="10, 40, 28"/></emitter></shape>
  <shape type="sphere"><point name="center" value="-0.96, 0.3, -4.49"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="37, 10, 40"/></emitter></shape>
  <shape type="sphere"><point name="center" value="3.77, 0.3, 2.68"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="34, 40, 10"/></emitter></shape>
  <shape type="sphere"><point name="center" value="-4.62, 0.3, 0.58"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="10, 26, 40"/></emitter></shape>
  <shape type="sphere"><point name="center" value="3.04, 0.3, -3.57"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="40, 10, 17"/></emitter></shape>
  <shape type="sphere"><point name="center" value="0.17, 0.3, 4.72"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="10, 40, 12"/></emitter></shape>
  <shape type="sphere"><point name="center" value="-3.34, 0.3, -3.39"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="21, 10, 40"/></emitter></shape>
  <shape type="sphere"><point name="center" value="4.78, 0.3, 0.24"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="40, 29, 10"/></emitter></shape>
  <shape type="sphere"><point name="center" value="-3.71, 0.3, 3.07"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="10, 40, 38"/></emitter></shape>
  <shape type="sphere"><point name="center" value="0.67, 0.3, -4.80"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="40, 10, 33"/></emitter></shape>
  <shape type="sphere"><point name="center" value="2.77, 0.3, 4.02"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="24, 40, 10"/></emitter></shape>
  <shape type="sphere"><point name="center" value="-4.79, 0.3, -1.10"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="10, 16, 40"/></emitter></shape>
  <shape type="sphere"><point name="center" value="4.30, 0.3, -2.44"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="40, 13, 10"/></emitter></shape>
  <shape type="sphere"><point name="center" value="-1.53, 0.3, 4.73"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="10, 40, 22"/></emitter></shape>
  <shape type="sphere"><point name="center" value="-2.08, 0.3, -4.55"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="31, 10, 40"/></emitter></shape>
  <shape type="sphere"><point name="center" value="4.63, 0.3, 1.96"/><float name="radius" value="0.05"/><emitter type="area"><rgb name="radiance" value="40, 39, 10"/></emitter></shape>
</scene>
