// Runs assimp, and converts its hierarchy, cameras, lights and animations.
#include <assimp/commonMetaData.h>
#include <assimp/config.h>
#include <assimp/scene.h>

#include <algorithm>
#include <assimp/DefaultLogger.hpp>
#include <assimp/IOSystem.hpp>
#include <new>

#include "host/import/helper/readers.h"
#include "host/support/files.h"
#include "host/support/text.h"

namespace tiletrace::model {
namespace {

namespace fs = std::filesystem;
using Property = AnimationChannel::Property;

// These formats refer only to images, which the parent process reads under its read policy.
class EmptyFileSystem : public Assimp::IOSystem {
 public:
  bool Exists(const char*) const override { return false; }
  char getOsSeparator() const override { return '/'; }
  Assimp::IOStream* Open(const char*, const char*) override { return nullptr; }
  void Close(Assimp::IOStream*) override {}
};

// Collects the errors after which assimp continues without some of the file's data.
class ErrorLog : public Assimp::Logger {
 public:
  bool attachStream(Assimp::LogStream*, unsigned) override { return false; }
  bool detachStream(Assimp::LogStream*, unsigned) override { return false; }
  void OnDebug(const char*) override {}
  void OnVerboseDebug(const char*) override {}
  void OnInfo(const char*) override {}
  void OnWarn(const char* message) override {
    if (std::string_view(message).starts_with("Collada: Unable to find geometry")) OnError(message);
  }
  void OnError(const char* message) override {
    constexpr size_t kMaxMessageCount = 16;
    const std::string_view text = message;
    const auto is_in_text = [text](const char* part) { return text.find(part) != text.npos; };
    // Ordinary files cause these.
    const std::array harmless_parts{"default material",  "ignoring additional", "just one vertex",
                                    "maximum number of", "Skipping FOV",        "layer element"};
    if (messages.size() < kMaxMessageCount && std::ranges::none_of(harmless_parts, is_in_text))
      messages.emplace_back(text);
  }

  std::vector<std::string> messages;
};

Vec3 convert_vector(const aiVector3D& v) { return {v.x, v.y, v.z}; }

void append_value(const aiVector3D& v, std::vector<float>& values) {
  values.insert(values.end(), {v.x, v.y, v.z});
}

void append_value(const aiQuaternion& q, std::vector<float>& values) {
  values.insert(values.end(), {q.x, q.y, q.z, q.w});
}

class SceneReader {
 public:
  SceneReader(const aiScene& scene, const fs::path& path) : scene_(scene), path_(path) {}

  Model read_model(std::string_view format) {
    const bool is_fbx = format == "fbx";
    aiString generator;
    if (scene_.mMetaData != nullptr) scene_.mMetaData->Get(AI_METADATA_SOURCE_GENERATOR, generator);
    model_.generator = generator.C_Str();
    for (const aiMesh* mesh : std::span(scene_.mMeshes, scene_.mNumMeshes))
      model_.meshes.push_back(convert_mesh(*mesh, path_));
    UvConvention convention;
    if (is_fbx)
      convention = model_.is_from_blender() ? UvConvention{-1, true} : UvConvention{radians(1)};
    for (const aiMaterial* material : std::span(scene_.mMaterials, scene_.mNumMaterials))
      model_.materials.push_back(convert_material(*material, scene_, convention));
    for (const aiTexture* image : std::span(scene_.mTextures, scene_.mNumTextures))
      model_.images.emplace_back(reinterpret_cast<const char*>(image->pcData), image->mWidth);
    add_subtree(*scene_.mRootNode, kInvalidIndex);
    model_.nodes[0].name.clear();
    for (size_t i = 0; i < model_.meshes.size(); ++i)
      bind_joints(*scene_.mMeshes[i], model_.meshes[i]);
    // The parent process reads the remainder of an FBX file itself.
    if (is_fbx) return std::move(model_);
    for (const aiAnimation* clip : std::span(scene_.mAnimations, scene_.mNumAnimations))
      add_clip(*clip);
    // assimp 5.2 loses the directions of these in 3DS files.
    if (format == "3ds") return std::move(model_);
    for (const aiCamera* camera : std::span(scene_.mCameras, scene_.mNumCameras))
      add_camera(*camera);
    for (const aiLight* light : std::span(scene_.mLights, scene_.mNumLights)) add_light(*light);
    return std::move(model_);
  }

 private:
  void add_subtree(const aiNode& source, uint32_t parent) {
    const uint32_t index = model_.add_node(parent, convert_transform(source.mTransformation));
    ModelNode& node = model_.nodes.back();
    node.name = source.mName.C_Str();
    node_indices_.emplace(node.name, index);
    aiVector3D scale;
    aiQuaternion rotation;
    aiVector3D translation;
    source.mTransformation.Decompose(scale, rotation, translation);
    node.pose.translation = convert_vector(translation);
    node.pose.rotation = {rotation.x, rotation.y, rotation.z, rotation.w};
    node.pose.scale = convert_vector(scale);
    for (const unsigned mesh_index : std::span(source.mMeshes, source.mNumMeshes)) {
      if (model_.meshes.at(mesh_index).mesh.triangles.empty()) continue;
      node.meshes.push_back(mesh_index);
      node.materials.push_back(scene_.mMeshes[mesh_index]->mMaterialIndex);
    }
    for (const aiNode* child : std::span(source.mChildren, source.mNumChildren))
      add_subtree(*child, index);
  }

  // The first node of that name, or kInvalidIndex.
  uint32_t find_node(const aiString& name) const {
    const auto [begin, end] = node_indices_.equal_range(name.C_Str());
    return begin == end ? kInvalidIndex : begin->second;
  }

  void bind_joints(const aiMesh& source, ModelMesh& mesh) {
    if (mesh.deformation.influence_count == 0) return;
    for (const aiBone* bone : std::span(source.mBones, source.mNumBones)) {
      mesh.skin.joints.push_back(find_node(bone->mName));
      mesh.skin.inverse_bind_poses.push_back(convert_transform(bone->mOffsetMatrix));
      if (mesh.skin.joints.back() != kInvalidIndex) continue;
      model_.warnings.push_back("cannot find the joint " + quote_excerpt(bone->mName.C_Str()) +
                                "; its mesh keeps the bind pose");
      mesh.skin = {};
      mesh.deformation.influence_count = 0;
      mesh.deformation.influences = {};
      return;
    }
  }

  // read_collada fills in the projection.
  void add_camera(const aiCamera& camera) {
    const uint32_t node = find_node(camera.mName);
    if (node != kInvalidIndex) model_.cameras.push_back({camera.mName.C_Str(), node});
  }

  void add_light(const aiLight& light) {
    using enum PunctualLight::Kind;
    // An instanced node's lights are repeated, in the order of its instances.
    auto [entry, end] = node_indices_.equal_range(light.mName.C_Str());
    if (entry == end || light.mType == aiLightSource_AMBIENT) return;
    std::advance(entry, light_counts_[entry->first]++ % std::distance(entry, end));
    const auto kind = light.mType == aiLightSource_SPOT ? Spot : Point;
    const aiColor3D& color = light.mColorDiffuse;
    model_.lights.push_back({entry->second,
                             light.mType == aiLightSource_DIRECTIONAL ? Sun : kind,
                             {color.r, color.g, color.b},
                             light.mAngleInnerCone / 2,
                             light.mAngleOuterCone / 2});
  }

  // Adds the channel to the last clip, for each node of that name.
  template <class Key>
  void add_channel(const aiString& name, Property property, std::span<Key> keys, double tick_rate) {
    AnimationChannel channel{.property = property};
    for (const Key& key : keys) {
      channel.times.push_back(static_cast<float>(key.mTime / tick_rate));
      append_value(key.mValue, channel.values);
    }
    const auto is_finite_number = [](float value) { return std::isfinite(value); };
    if (channel.values.empty() || !std::ranges::is_sorted(channel.times) ||
        !std::ranges::all_of(channel.times, is_finite_number) ||
        !std::ranges::all_of(channel.values, is_finite_number)) {
      return;  // a scale of 0 has no rotation
    }
    for (auto [entry, end] = node_indices_.equal_range(name.C_Str()); entry != end; ++entry) {
      channel.node = entry->second;
      model_.clips.back().channels.push_back(channel);
    }
  }

  void add_clip(const aiAnimation& clip) {
    constexpr double kDefaultTickRate = 30;  // 3DS counts in frames
    const double rate = clip.mTicksPerSecond > 0 ? clip.mTicksPerSecond : kDefaultTickRate;
    model_.clips.push_back({clip.mName.C_Str()});
    for (const aiNodeAnim* track : std::span(clip.mChannels, clip.mNumChannels)) {
      const aiString& name = track->mNodeName;
      add_channel(name, Property::Translation,
                  std::span(track->mPositionKeys, track->mNumPositionKeys), rate);
      add_channel(name, Property::Rotation,
                  std::span(track->mRotationKeys, track->mNumRotationKeys), rate);
      add_channel(name, Property::Scale, std::span(track->mScalingKeys, track->mNumScalingKeys),
                  rate);
    }
  }

  static Transform convert_transform(const aiMatrix4x4& m) {
    return {{m.a1, m.b1, m.c1}, {m.a2, m.b2, m.c2}, {m.a3, m.b3, m.c3}, {m.a4, m.b4, m.c4}};
  }

  const aiScene& scene_;
  const fs::path& path_;
  Model model_;
  std::multimap<std::string, uint32_t> node_indices_;
  std::map<std::string, ptrdiff_t> light_counts_;
};

}  // namespace

Model read_with_assimp(Assimp::Importer& importer, const fs::path& path, std::string_view bytes) {
  auto* log = new ErrorLog;
  Assimp::DefaultLogger::set(log);  // takes ownership, as SetIOHandler does
  importer.SetIOHandler(new EmptyFileSystem);
  importer.SetPropertyBool(AI_CONFIG_IMPORT_NO_SKELETON_MESHES, true);
  importer.SetPropertyBool(AI_CONFIG_IMPORT_FBX_PRESERVE_PIVOTS, false);
  const std::string format = get_lowercase_extension(path).substr(1);
  const aiScene* scene = importer.ReadFileFromMemory(bytes.data(), bytes.size(), 0, format.c_str());
  if (scene == nullptr) {
    const std::string reason = importer.GetErrorString();
    if (reason.find("bad_alloc") != std::string::npos) throw std::bad_alloc();
    throw Error({path}, "assimp cannot read the file: " + reason);
  }
  Model model = SceneReader(*scene, path).read_model(format);
  for (const std::string& message : log->messages) model.warnings.push_back("assimp: " + message);
  return model;
}

}  // namespace tiletrace::model
