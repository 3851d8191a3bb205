"""Writes small FBX, Collada, 3MF and 3DS files."""

import struct
import zipfile
import zlib

import numpy as np

SQUARE = [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]
SQUARE_UVS = [(0, 0), (1, 0), (1, 1), (0, 1)]
FBX_TICKS_PER_SECOND = 46_186_158_000


def make_record(name, *values, children=()):
    return name, values, children


def make_properties(properties):
    def make_property(name, value):
        if isinstance(value, tuple):
            return make_record("P", name, "Vector3D", "", "", *map(float, value))
        return make_record("P", name, "int" if isinstance(value, int) else "double", "", "", value)

    return make_record(
        "Properties70", children=[make_property(*item) for item in properties.items()]
    )


def format_text_record(record):
    name, values, children = record

    def format_value(value):
        if isinstance(value, np.ndarray):
            numbers = value.view("i4") if name == "KeyAttrDataFloat" else value
            return f"*{value.size} {{\n a: {','.join(map(str, numbers.ravel()))}\n}}"
        return f'"{value}"' if isinstance(value, str) else str(value)

    block = " {\n" + "".join(map(format_text_record, children)) + "}" if children else ""
    return f"{name}: {', '.join(map(format_value, values))}{block}\n"


def encode_binary_record(record, offset):
    name, values, children = record

    def encode_value(value):
        if isinstance(value, np.ndarray):
            data = zlib.compress(value.tobytes())
            return value.dtype.char.encode() + struct.pack("<III", value.size, 1, len(data)) + data
        if isinstance(value, bytes):
            return b"R" + struct.pack("<I", len(value)) + value
        if isinstance(value, str):
            text = "\0\1".join(reversed(value.split("::"))).encode()
            return b"S" + struct.pack("<I", len(text)) + text
        if isinstance(value, float):
            return b"D" + struct.pack("<d", value)
        is_id = isinstance(value, np.int64)
        return b"L" + struct.pack("<q", value) if is_id else b"I" + struct.pack("<i", value)

    encoded = b"".join(map(encode_value, values))
    body = name.encode() + encoded
    for child in children:
        body += encode_binary_record(child, offset + 13 + len(body))
    body += bytes(13 if children else 0)
    return (
        struct.pack("<IIIB", offset + 13 + len(body), len(values), len(encoded), len(name)) + body
    )


class FbxFile:
    """Each add method returns the id of its object. The unit is 1 m unless `settings` differ."""

    def __init__(self, creator="FBX SDK", version=7400, **settings):
        self.creator, self.version = creator, version
        self.settings = {"UnitScaleFactor": 100.0, "TimeMode": 11} | settings
        self.objects, self.connections = [], []

    def add_object(self, kind, subtype="", name="a", properties=None, children=(), **arrays):
        object_id = np.int64(1000 + len(self.objects))
        children = [make_properties(properties or {"Unused": 0}), *children]
        children += [make_record(key, value) for key, value in arrays.items()]
        self.objects.append(
            make_record(kind, object_id, f"{kind}::{name}", subtype, children=children)
        )
        return object_id

    def connect_objects(self, source, destination, *property_name):
        kind = "OP" if property_name else "OO"
        self.connections.append(
            make_record("C", kind, source, np.int64(destination), *property_name)
        )
        return source

    def add_model(self, name, properties=None, parent=0, sources=()):
        model = self.add_object("Model", "Mesh", name, {"InheritType": 1} | (properties or {}))
        for source in sources:
            self.connect_objects(source, model)
        return self.connect_objects(model, parent)

    def add_square(self, colors=None):
        def make_layer(name, array_name, values, mapping="ByPolygonVertex"):
            fields = {"MappingInformationType": mapping, array_name: values}
            fields["ReferenceInformationType"] = (
                "IndexToDirect" if mapping == "AllSame" else "Direct"
            )
            return make_record(name, 0, children=[make_record(*item) for item in fields.items()])

        layers = [
            make_layer("LayerElementUV", "UV", np.float64(SQUARE_UVS)),
            make_layer("LayerElementMaterial", "Materials", np.int32([0]), "AllSame"),
        ]
        if colors:
            layers.append(make_layer("LayerElementColor", "Colors", np.float64([colors] * 4)))
        elements = [
            make_record(
                "LayerElement", children=[make_record("Type", name), make_record("TypedIndex", 0)]
            )
            for name, _, _ in layers
        ]
        return self.add_object(
            "Geometry",
            "Mesh",
            children=[*layers, make_record("Layer", 0, children=elements)],
            Vertices=np.float64(SQUARE),
            PolygonVertexIndex=np.int32([0, 1, 2, ~3]),
        )

    def add_material(self, properties, name="paint", textures=None):
        material = self.add_object("Material", "", name, properties, ShadingModel="phong")
        for property_name, file_name in (textures or {}).items():
            texture = self.add_object("Texture", RelativeFilename=file_name)
            self.connect_objects(texture, material, property_name)
        return material

    def add_animation(self, target, property_name, component, values, flags=0x4, slopes=(0, 0)):
        """Adds a stack whose one curve has keys at 0 s and 1 s. The default flags are linear."""
        stack = self.add_object("AnimationStack", name="move")
        layer = self.connect_objects(self.add_object("AnimationLayer"), stack)
        node = self.connect_objects(self.add_object("AnimationCurveNode"), layer)
        self.connect_objects(node, target, property_name)
        curve = self.add_object(
            "AnimationCurve",
            KeyTime=np.int64([0, FBX_TICKS_PER_SECOND]),
            KeyValueFloat=np.float32(values),
            KeyAttrFlags=np.int32([flags]),
            KeyAttrDataFloat=np.float32([*slopes, 0, 0]),
            KeyAttrRefCount=np.int32([2]),
        )
        self.connect_objects(curve, node, f"d|{component}")

    def write_file(self, path, is_binary=True):
        header = [make_record("FBXVersion", self.version), make_record("Creator", self.creator)]
        records = [
            make_record("FBXHeaderExtension", children=header),
            make_record("GlobalSettings", children=[make_properties(self.settings)]),
            make_record("Objects", children=self.objects),
            make_record("Connections", children=self.connections),
        ]
        if not is_binary:
            path.write_text("".join(map(format_text_record, records)))
            return path
        data = b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<I", self.version)
        for record in records:
            data += encode_binary_record(record, len(data))
        path.write_bytes(data + bytes(13 + 160))
        return path


def write_collada(path, shader="<lambert/>", asset="", libraries="", nodes="", instance=None):
    """Writes a square in the node `panel`. The sampler `image` reads the file `my image.png`."""

    def make_source(name, rows, parameters):
        numbers = " ".join(str(number) for row in rows for number in row)
        parameter_list = "".join(f'<param name="{axis}" type="float"/>' for axis in parameters)
        return f"""<source id="{name}">
          <float_array id="{name}-array" count="{4 * len(parameters)}">{numbers}</float_array>
          <technique_common><accessor source="#{name}-array" count="4" stride="{len(parameters)}">
          {parameter_list}</accessor></technique_common></source>"""

    def make_geometry(name, positions):
        return f"""<geometry id="{name}" name="{name}"><mesh>
          {make_source(f"{name}-xyz", positions, "XYZ")}
      {make_source(f"{name}-uv", SQUARE_UVS, "ST")}
          <vertices id="{name}-v"><input semantic="POSITION" source="#{name}-xyz"/></vertices>
          <polylist material="slot" count="1">
      <input semantic="VERTEX" source="#{name}-v" offset="0"/>
          <input semantic="TEXCOORD" source="#{name}-uv" offset="0" set="0"/>
          <vcount>4</vcount><p>0 1 2 3</p></polylist></mesh></geometry>"""

    tag, url = instance or ("instance_geometry", "#square")
    path.write_text(f"""<?xml version="1.0"?>
      <COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
      <asset>{asset}</asset>
      <library_images><image id="file"><init_from>my%20image.png</init_from></image>
      </library_images>
      <library_effects><effect id="effect"><profile_COMMON>
        <newparam sid="surface"><surface type="2D"><init_from>file</init_from></surface></newparam>
        <newparam sid="image"><sampler2D><source>surface</source></sampler2D></newparam>
        <technique sid="common">{shader}</technique></profile_COMMON></effect></library_effects>
      <library_materials><material id="m" name="paint"><instance_effect url="#effect"/></material>
      </library_materials>
      <library_geometries>{make_geometry("square", SQUARE)}
        {make_geometry("large", 3 * np.array(SQUARE))}</library_geometries>{libraries}
      <library_visual_scenes><visual_scene id="scene"><node id="ID1" name="panel">
        <translate sid="location">0 0 0</translate><{tag} url="{url}"><bind_material>
        <technique_common><instance_material symbol="slot" target="#m"/></technique_common>
        </bind_material></{tag}></node>{nodes}</visual_scene></library_visual_scenes>
      <scene><instance_visual_scene url="#scene"/></scene></COLLADA>""")
    return path


def make_3mf_square(attributes="", triangle_attributes=("", "")):
    """Returns object 1: a square in the xz plane, which faces the viewer after the import."""
    vertices = "".join(f'<vertex x="{x}" y="0" z="{z}"/>' for x, z, _ in SQUARE)
    return f"""<object id="1" name="panel" {attributes}><mesh><vertices>{vertices}</vertices>
      <triangles><triangle v1="0" v2="1" v3="2" {triangle_attributes[0]}/>
      <triangle v1="0" v2="2" v3="3" {triangle_attributes[1]}/></triangles></mesh></object>"""


def write_3mf(path, resources, items='<item objectid="1"/>', unit="meter", entries=None):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "_rels/.rels",
            '<Relationships><Relationship Target="/3D/3dmodel.model" '
            'Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/></Relationships>',
        )
        archive.writestr(
            "3D/3dmodel.model",
            f'<model unit="{unit}"><resources>{resources}</resources><build>{items}</build>'
            "</model>",
        )
        for name, contents in (entries or {}).items():
            archive.writestr(name, contents)
    return path


def write_3ds(path, color):
    """Writes a square in the xz plane, which faces the viewer after the import."""

    def make_chunk(identifier, *parts):
        return struct.pack("<HI", identifier, 6 + sum(map(len, parts))) + b"".join(parts)

    diffuse = make_chunk(0xA020, make_chunk(0x0010, struct.pack("<3f", *color)))
    material = make_chunk(0xAFFF, make_chunk(0xA000, b"paint\0"), diffuse)
    positions = np.float32([(x, 0, z) for x, z, _ in SQUARE])
    vertices = make_chunk(0x4110, struct.pack("<H", 4), positions.tobytes())
    assignment = make_chunk(0x4130, b"paint\0", struct.pack("<3H", 2, 0, 1))
    faces = make_chunk(0x4120, struct.pack("<9H", 2, 0, 1, 2, 0, 0, 2, 3, 0), assignment)
    mesh = make_chunk(0x4000, b"panel\0", make_chunk(0x4100, vertices, faces))
    path.write_bytes(make_chunk(0x4D4D, make_chunk(0x3D3D, material, mesh)))
    return path
