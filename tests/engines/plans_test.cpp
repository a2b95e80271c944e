// Plans as data: what names may not change, and how plans are stored.
#include <gtest/gtest.h>

#include "host/io/model_file.hpp"
#include "host/nn/models.hpp"
#include "tests/engines/cases.hpp"
#include "winding/errors.hpp"

namespace winding::test {
namespace {

Plan renamed(Plan plan, const std::string& name) {
  for (Layer& layer : plan.layers) {
    if (!layer.name.empty()) layer.name = name;
  }
  return plan;
}

Plan stored_and_read(const Plan& plan) {
  return plan_from_json(Json::parse(plan_to_json(plan).dump(), "a plan"));
}

TEST(Plans, NamesChangeNeitherTheEncoderNorTheFirstWeights) {
  for (const Case& setup : all_cases()) {
    for (const char* name : {"x", "dense1", "density", "scores"}) {
      const Plan plan = stored_and_read(renamed(setup.plan, name));
      EXPECT_EQ(encoder_of(plan).layers.size(), encoder_of(setup.plan).layers.size()) << setup.name;
      EXPECT_TRUE(initial_weights(plan, 1) == initial_weights(setup.plan, 1)) << setup.name;
    }
  }
}

TEST(Plans, EveryCaseIsReadAsItWasStored) {
  for (const Case& setup : all_cases()) {
    EXPECT_TRUE(stored_and_read(setup.plan) == setup.plan) << setup.name;
  }
}

TEST(Plans, EveryKindOfLayerAndLossIsInSomeCase) {
  const std::vector<Case> cases = all_cases();
  for (int number = 0; const char* name = name_of(static_cast<LayerKind>(number)); ++number) {
    EXPECT_TRUE(std::ranges::any_of(cases, [&](const Case& setup) {
      const Plan& plan = setup.plan;
      return setup.small && plan.place_of(static_cast<LayerKind>(number)) < plan.layers.size();
    })) << name;
  }
  for (int number = 0; const char* name = name_of(static_cast<Loss>(number)); ++number) {
    EXPECT_TRUE(std::ranges::any_of(cases, [&](const Case& setup) {
      return setup.small && setup.plan.loss == static_cast<Loss>(number);
    })) << name;
  }
}

TEST(Plans, FilesOfTheFirstFormatKeepTheirMeaning) {
  const Json pair = Json::parse(
      R"({"input":[2,2,8],"layers":[{"kind":"convolution","name":"density","out":[1,2,4],)"
      R"("size":[1,3],"stride":[1,2],"dilation":[1,1],"padding":"circular"}],)"
      R"("loss":"mirrored_pair","lowest_charge":0})",
      "a plan");
  EXPECT_TRUE(plan_from_json(pair).output() == (Shape{.width = 4, .views = 2}));
  EXPECT_EQ(plan_to_json(plan_from_json(pair)).dump(), pair.dump());
  for (const auto& [plan, encoder_layers] :
       {std::pair{autoencoder_plan({}), 6U}, {circular_autoencoder_plan({}), 3U}}) {
    EXPECT_FALSE(plan_to_json(plan).has("decoder_start"));
    EXPECT_EQ(encoder_of(stored_and_read(plan)).layers.size(), encoder_layers);
  }
}

TEST(Plans, AnUnknownKindInAFileIsRefused) {
  const Json json = Json::parse(R"({"input":[2,1,8],"layers":[{"kind":"new","out":[2,1,8]}],)"
                                R"("loss":"reconstruction","lowest_charge":0})",
                                "a plan");
  EXPECT_THROW(plan_from_json(json), InputError);
}

}  // namespace
}  // namespace winding::test
