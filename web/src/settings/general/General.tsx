import { useData } from "../../api/useData";
import { Section } from "../../common/Page";
import { Await } from "../../common/states";
import { graphql } from "../../generated";
import { AddressForm } from "./AddressForm";
import { DetectionForm } from "./DetectionForm";
import { Environments } from "./Environments";
import { PrefixMappings } from "./PrefixMappings";

const GENERAL = graphql(`
  query SettingsGeneral {
    settings {
      ...SettingsAddress
      ...SettingsDetection
      prefixMappings {
        prefix
        replacement
      }
    }
    environments {
      name
      isPaused
    }
  }
`);

export function General() {
  return (
    <Await of={useData(GENERAL, {})}>
      {({ settings, environments }) => (
        <>
          <Section
            title="Public address"
            about="Where people reach Tocsin. Links in messages and invitations lead there."
          >
            <AddressForm settings={settings} />
          </Section>
          <Section
            title="Detection"
            about="When alerts open and close by themselves. A job's own settings win."
          >
            <DetectionForm settings={settings} />
          </Section>
          <Environments environments={environments} />
          <PrefixMappings mappings={settings.prefixMappings} />
        </>
      )}
    </Await>
  );
}
