#include <gtest/gtest.h>

#include <array>
#include <string>

#include "supervisor/helpers/keeper/network/address_rule.h"
#include "supervisor/helpers/keeper/network/name_table.h"

namespace ptyd::network {
namespace {

bool Reachable(const char* address, const char* permitted = "::1") {
  const std::array own{ParseIpAddress("1.2.3.4").value(), ParseIpAddress("2600::4").value()};
  return FaultOfAddress(ParseIpAddress(address).value(),
                        std::array{ParseAddressRange(permitted).value()}, own)
      .empty();
}

TEST(AddressRule, OnlyPublicAddressesPass) {
  for (const char* address :
       {"1.1.1.1", "9.255.255.255", "11.0.0.0", "100.128.0.0", "172.32.0.0", "223.255.255.255",
        "2606:4700::1", "2001:4860::1", "::ffff:1.1.1.1", "64:ff9b::1.1.1.1"}) {
    EXPECT_TRUE(Reachable(address)) << address;
  }
  for (const char* address : {"0.0.0.0",
                              "127.0.0.1",
                              "127.255.0.9",
                              "10.0.0.1",
                              "172.31.0.1",
                              "192.168.1.1",
                              "169.254.169.254",
                              "100.100.100.200",
                              "168.63.129.16",
                              "192.0.0.192",
                              "198.19.0.1",
                              "224.0.0.1",
                              "255.255.255.255",
                              "::",
                              "fe80::1",
                              "fec0::1",
                              "fd00:ec2::254",
                              "ff02::1",
                              "::ffff:127.0.0.1",
                              "::127.0.0.1",
                              "64:ff9b::169.254.169.254",
                              "64:ff9b:1::1",
                              "2002:a9fe:a9fe::1",
                              "2001::1"}) {
    EXPECT_FALSE(Reachable(address)) << address;
  }
}

TEST(AddressRule, ThePolicyCanPermitARange) {
  EXPECT_TRUE(Reachable("10.1.2.3", "10.1.0.0/16"));
  EXPECT_TRUE(Reachable("64:ff9b::10.1.2.3", "10.1.0.0/16"));
  EXPECT_FALSE(Reachable("10.2.0.1", "10.1.0.0/16"));
  EXPECT_FALSE(Reachable("::1", "127.0.0.0/8"));
}

TEST(AddressRule, TheHostsOwnPublicAddressesPassOnlyIfPermitted) {
  for (const char* address : {"1.2.3.4", "64:ff9b::1.2.3.4", "2600::4"})
    EXPECT_FALSE(Reachable(address)) << address;
  EXPECT_TRUE(Reachable("1.2.3.5"));
  EXPECT_TRUE(Reachable("1.2.3.4", "1.2.3.4"));
}

TEST(NameTable, AForgottenNamesAddressLeadsNowhere) {
  NameTable table;
  const uint32_t first = table.AddressOf("a.test");
  EXPECT_EQ(table.AddressOf("a.test"), first);
  for (size_t i = 1; i < NameTable::kMaxNames; ++i) table.AddressOf(std::to_string(i));
  EXPECT_EQ(*table.NameAt(first), "a.test");
  EXPECT_NE(table.AddressOf("b.test"), first);
  EXPECT_EQ(table.NameAt(first), nullptr);
  for (int i = 0; i < 70'000; ++i) {
    const uint32_t address = table.AddressOf("n" + std::to_string(i));
    ASSERT_TRUE(address > 0xc6130000 && address < 0xc613ffff) << i;
  }
}

}  // namespace
}  // namespace ptyd::network
