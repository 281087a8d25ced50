import { Alert, Text } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useData } from "../../api/useData";
import { graphql } from "../../generated";

const SENDING = graphql(`
  query SettingsSending {
    settings {
      isSending
      canSendMail
    }
    restoration {
      restoredAt
    }
  }
`);

export function Warning({ children }: { children: ReactNode }) {
  return (
    <Alert color="yellow" icon={<IconAlertTriangle />} py="xs" role="note">
      <Text inherit>{children}</Text>
    </Alert>
  );
}

export function UnlessSending() {
  const { data } = useData(SENDING, {});
  if (data?.settings.isSending !== false || data.restoration) return null;
  return <Warning>Nothing is sent: the server runs with TOCSIN_NOTIFICATIONS off.</Warning>;
}

export function UnlessMailing() {
  if (useData(SENDING, {}).data?.settings.canSendMail !== false) return null;
  return <Warning>No mail is sent until the server is started with TOCSIN_SMTP_URL.</Warning>;
}
