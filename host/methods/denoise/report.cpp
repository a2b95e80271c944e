// What a run of the denoiser shows.
#include <fmt/format.h>

#include <algorithm>

#include "host/methods/denoise/denoise.hpp"
#include "host/report/run_report.hpp"
#include "host/report/scores.hpp"
#include "host/system/text.hpp"

namespace winding {
namespace {

std::string method_text(const std::string& method, std::int64_t steps) {
  if (method == "none") return "no smoothing";
  if (method == "untrained") return "the untrained smoother";
  if (method == "blur") return "a fixed binomial blur";
  if (method == "model") return fmt::format("the model, {} pass{}", steps, steps == 1 ? "" : "es");
  const std::string name = method == "flow"    ? "gradient flow"
                           : method == "smear" ? "smearing"
                                               : method;
  return name + ", " + counted(steps, "step");
}

// One smoother's entry in results.json.
struct Curve {
  Curve(const Json& smoothers, std::string key)
      : method(std::move(key)), shares(smoothers.at(method).at("by_step").numbers()) {
    const Json entry = smoothers.at(method);
    const auto steps = entry.at("steps").integer(1, std::ssize(shares) - 1);
    score = score_from(method_text(method, steps), shares[steps], entry.at("interval"));
  }

  // One pass, with nothing learned and nothing tuned.
  [[nodiscard]] bool is_control() const { return method == "untrained" || method == "blur"; }

  std::string method;
  std::vector<double> shares;  // by step, from 0
  Score score;
};

// The model's comes first.
std::vector<Curve> curves_of(const Json& results) {
  if (!results.has("smoothers")) return {};
  const Json smoothers = results.at("smoothers");
  std::vector<Curve> curves{{smoothers, "model"}};
  for (const std::string& method : smoothers.keys()) {
    if (method != "model") curves.emplace_back(smoothers, method);
  }
  return curves;
}

TextRows share_rows(const Json& results) {
  const std::vector<Curve> curves = curves_of(results);
  if (curves.empty()) return {};
  TextRows rows{{"The lattice formula after", "Right", "95% interval", "After the last step"},
                {"no smoothing", percent(curves.front().shares.front()), "", ""}};
  for (const Curve& curve : curves) {
    const Score& score = curve.score;
    rows.push_back(
        {score.label, percent(score.value), percent(score.low) + " to " + percent(score.high),
         curve.is_control()
             ? ""
             : fmt::format("{} ({})", percent(curve.shares.back()), curve.shares.size() - 1)});
  }
  return rows;
}

TextRows network_rows(const Json& results) {
  if (!results.has("ways")) return {};
  const Json networks = results.at("ways");
  TextRows rows{{"Network", "Parameters", "Masked loss on held-out fields"}};
  for (const std::string& name : networks.keys()) {
    rows.push_back({name + (name == results.at("way").text() ? " (chosen)" : ""),
                    networks.at(name).at("parameters").dump(),
                    fmt::format("{:.5f}", networks.at(name).at("validation_loss").number())});
  }
  return rows;
}

Section shares_section(const Json& results) {
  Section section{.title = "Right charges against the amount of smoothing",
                  .table = share_rows(results)};
  Figure shares{"shares",
                "Right charges",
                {.label = "steps or passes", .logarithmic = true},
                {.label = "read rightly (%)", .highest = 101}};
  const std::vector<Curve> curves = curves_of(results);
  double last_step = 2;
  for (const Curve& curve : curves)
    last_step = std::max(last_step, static_cast<double>(curve.shares.size() - 1));
  shares.x.highest = last_step;
  for (const Curve& curve : curves) {
    Series series{curve.score.label.substr(0, curve.score.label.find(',')),
                  curve.method == "model"  ? Mark::line_and_points
                  : curve.method == "blur" ? Mark::dashed_line
                  : curve.is_control()     ? Mark::thin_line
                                           : Mark::line};
    for (std::size_t step = 1; step < curve.shares.size(); ++step) {
      series.x.push_back(static_cast<double>(step));
      series.y.push_back(100 * curve.shares[step]);
    }
    if (curve.is_control()) {
      series.x.push_back(last_step);
      series.y.push_back(series.y.back());
    }
    shares.series.push_back(series);
  }
  if (shares.series.empty()) return section;
  section.panels.push_back({shares,
                            "The lattice formula after each step, or each pass of the model. A "
                            "control makes one pass, and is drawn as a level."});
  if (results.at("smoothers").has("smear")) {
    section.paragraphs = {
        "Each classical smoother is stopped at its best step on the test fields, which takes their "
        "charges to know. The model is scored after one pass."};
  }
  return section;
}

Heatmap heatmap_of(const Json& rows, const std::string& label, double limit) {
  Heatmap map{.label = label, .limit = limit};
  for (const Json& row : rows.items()) map.rows.push_back(row.numbers());
  return map;
}

Section pictures_section(const Json& analysis) {
  constexpr double kDensityLimit = 0.2;
  Section section{"One field, before and after"};
  if (!analysis.has("pictures")) return section;
  section.paragraphs = {fmt::format(
      "Test field {}{}. On the left is its part along its mean direction, so a skyrmion's core is "
      "at −1, and on the right the charge of each plaquette. A large field shows one corner.",
      analysis.at("shown_field").dump(),
      analysis.has("true_charge") ? ", whose true charge is " + analysis.at("true_charge").dump()
                                  : "")};
  const Json pictures = analysis.at("pictures");
  for (const std::string& method : pictures.keys()) {
    const Json picture = pictures.at(method);
    const std::string after = method_text(method, picture.at("steps").integer(0, 1 << 20));
    const std::string charge =
        fmt::format("{:g}", std::round(picture.at("charge").number() * 100) / 100 + 0.0);
    section.panels.push_back({{.name = "field_" + method,
                               .title = method == "none" ? "Before" : "After " + after,
                               .map = heatmap_of(picture.at("field"), "along the mean", 1)},
                              "The field."});
    section.panels.push_back(
        {{.name = "density_" + method,
          .title = "Charge " + charge,
          .map = heatmap_of(picture.at("density"), "charge density", kDensityLimit)},
         "Its charge density."});
  }
  return section;
}

}  // namespace

std::vector<std::string> denoising_findings(const Json& results) {
  if (!results.has("way")) return {};
  std::vector<std::string> findings;
  const std::vector<Curve> curves = curves_of(results);
  if (!curves.empty()) {
    const Curve& model = curves.front();
    findings.push_back(fmt::format(
        "After one pass of the model, the lattice formula is right for {} of {} test fields, "
        "against {} with no smoothing.",
        percent(model.score.value), results.at("test_samples").dump(),
        percent(model.shares.front())));
  }
  const auto best_of = [&](bool controls) {
    const Curve* best = nullptr;
    for (const Curve& curve : curves) {
      if (curve.method == "model" || curve.is_control() != controls) continue;
      if (best == nullptr || curve.score.value > best->score.value) best = &curve;
    }
    return best;
  };
  const auto standing = [&](const Curve& rival) {
    const Score& model = curves.front().score;
    return model.clearly_above(rival.score)   ? "clearly better"
           : rival.score.clearly_above(model) ? "clearly worse"
                                              : "not clearly better or worse";
  };
  if (const Curve* control = best_of(true)) {
    const Json smoothers = results.at("smoothers");
    findings.push_back(
        fmt::format("With no training, a fixed binomial blur gets {} and the untrained smoother "
                    "{}. The model is {}.",
                    percent(Curve(smoothers, "blur").score.value),
                    percent(Curve(smoothers, "untrained").score.value), standing(*control)));
  }
  if (const Curve* classical = best_of(false)) {
    const Curve& model = curves.front();
    const Curve& rival = *classical;
    findings.push_back(fmt::format(
        "The best classical smoother, stopped at its best step ({}), gets {}. The model is {}.",
        rival.score.label, percent(rival.score.value), standing(rival)));
    findings.push_back(fmt::format(
        "If nobody stops them, the model gets {} after {} passes, and that smoother {} after {} "
        "steps.",
        percent(model.shares.back()), model.shares.size() - 1, percent(rival.shares.back()),
        rival.shares.size() - 1));
  }
  findings.push_back(fmt::format(
      "The model saw no charge and no clean field. Its {} network was chosen; `winding smooth "
      "--method model` and `winding predict` use it.",
      results.at("way").text()));
  const auto loss = [&](const std::string& name) {
    return results.at("ways").at(name).at("validation_loss").number();
  };
  if (results.has("ways") && results.at("ways").has("own-frame") &&
      loss("own-frame") < loss(results.at("way").text())) {
    findings.emplace_back(
        "The own frame's loss is lower, but it misreads more fields that have no dominant "
        "direction.");
  }
  if (results.has("primed") && results.at("primed").dump() == "true") {
    findings.emplace_back(
        "The data has too few sites to learn from alone. The model learnt from generated fields "
        "first, and expects textures like theirs.");
  }
  return findings;
}

std::string denoising_tables(const Json& results) {
  return tables_text({network_rows(results), share_rows(results)});
}

std::vector<Section> denoising_sections(const StoredResults& stored) {
  const auto& [results, analysis, epochs] = stored;
  Section training = loss_section(epochs, {.title = "The first network's masked loss",
                                           .axis = "mean squared error at hidden sites"});
  training.table = network_rows(results);
  return {shares_section(results), pictures_section(analysis), training};
}

}  // namespace winding
