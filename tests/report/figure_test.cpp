// Figures, drawn by the real gnuplot.
#include "host/report/figure.hpp"

#include "tests/support/support.hpp"

namespace winding::test {
namespace {

using Figures = InScratchFolder;

Figure figure_saying(const std::string& text) {
  return {"chart",
          "title " + text,
          {.label = "x " + text, .categories = {"tick " + text, "b"}},
          {.label = "y " + text},
          {{.name = "bars " + text, .mark = Mark::bars, .y = {1, 2}, .low = {0, 1}, .high = {2, 3}},
           {.name = "line", .y = {NAN, 0.25}}}};
}

TEST_F(Figures, UsersTextStaysText) {
  const std::string folder = "it's `a` \"$b\" <c>";
  const std::string text = "it's `touch made` \"x_1^2\" @m 100%d \\n <b>&";
  ASSERT_EQ(write_figures(folder, {figure_saying(text)}), std::nullopt);
  const std::string svg = read_file(folder + "/chart.svg");
  for (const std::string place : {"title ", "x ", "y ", "tick ", "bars "}) {
    EXPECT_TRUE(contains(svg, place + "it's `touch made` \"x_1^2\" @m 100%d \\n &lt;b>&amp;"));
  }
  EXPECT_EQ(svg.find("<b>"), std::string::npos);
  EXPECT_FALSE(fs::exists(folder + "/made"));
}

TEST_F(Figures, TheCsvHoldsEveryFinitePoint) {
  write_figures("figures", {figure_saying("a,b")});
  EXPECT_EQ(read_file("figures/chart.csv"),
            "x,y,low,high,series\n0,1,0,2,\"bars a,b\"\n1,2,1,3,\"bars a,b\"\n1,0.25,,,line\n");
}

TEST_F(Figures, RemovingThemSparesAUsersFiles) {
  write_figures("figures", {figure_saying("")});
  write_file("figures/chart.svg", "mine");
  remove_figure("figures", "chart");
  EXPECT_EQ(std::distance(fs::directory_iterator("figures"), {}), 1);
  EXPECT_EQ(read_file("figures/chart.svg"), "mine");
}

}  // namespace
}  // namespace winding::test
