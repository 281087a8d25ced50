"""Who gets a value from each field beneath the roots. A new field goes in one of these lists."""

from tests.access.operations import ADMINS, EDITORS, OWNERS, USERS

_FOR_USERS = """
    Activity: actor alert at authorName changes decision entity event findings incident isBot
        isHeld kind kinds source statuses summary
    ActivityBatch: cursor events isReset
    AffectedEntity: distance entity owners
    Alert: blastRadius canWork decisions details entity environment fold id incident
        lastOccurredAt lineagePath occurrenceCount occurrences openedAt pipelineRun reach severity
        sortKey status statusHistory statusReason statusUpdatedAt statusUpdatedBy stoppedFiringAt
        summary test type version
    AlertCounts: all downstream myObjects upstream
    AlertEvent: alert alertId at isMatch kind
    AlertEventBatch: cursor events isReset
    AnomalyDetails: labels name runbookUrl summary url
    AudienceDecision: channel delivery kind reason ruleName user
    BlastRadius: dashboardCount entities isNarrowed owners totalCount unhealthySources
    Channel: clearedNamespaces downstreamDepth escalation health id isDefault isDeleted isPaused
        kind minimumSeverity name owners showsExampleValues showsOwners
    ChannelHealth: failingSince failureCount isFailing lastFailure lastSuccessAt pendingCount
    ConditionOffer: inputField kind options
    Connection: edges eventCursor nodes pageInfo totalCount
    DataSource: description environment health id name namespace oddrn
    Delivery: alert attemptCount attempts channel createdAt failure finishedAt id kind
        messageId nextAttemptAt sentence status
    DeliveryAttempt: at detail failure number
    DurationDetails: deviations seconds usualSeconds
    Durations: count meanSeconds medianSeconds p90Seconds
    Edge: cursor node
    Entity: activity alerts aliases assignedOwners assignedTags blastRadius canWork dataSource
        datasets deletedAt environment groups haltConfig id isHandmade isPlaceholder kind
        lineage maintenanceWindows members name namespace oddrn openAlertCount openSeverity
        owners parent qualityHistory qualityScore recipientConfig runbookUrl runs severity shape
        suitePolicy tags tests watch
    EntityInsight: entity figures
    Environment: isPaused name
    Escalation: afterMinutes channel
    Field: description isNullable isPrimaryKey logicalType name oddrn parentOddrn tags type
    Fold: cause explanation otherCauses path reason waitsUntil
    FollowedView: digestHour isLive view
    Gate: hasMoreReasons isSafe purpose reasons unhealthySourceOddrns
    GateReason: at kind oddrn summary testOddrn
    Halt: endsAt entity setAt setBy type
    HaltConfig: halts id version
    Incident: acknowledgedAt acknowledgedBy alertCount alerts assignee blastRadius canWork cause
        closedAt id isFlapping openAlertCount openedAt rerunPlan rootCause severity sortKey
        status summary timeline
    IncidentEvent: incident incidentId isMatch
    IncidentEventBatch: cursor events isReset
    InsightFigures: alertCount alertsPerMessage incidentCount messageCount timeToAcknowledge
        timeToResolve
    Insights: byOwner byPeriod firstDay lastDay noisiestEntities rolledUpAt total
    JobWatch: cadenceSeconds cron deviations isDurationWatched isOverdueWatched marginPercent
        timeZone watchesDuration watchesOverdue
    Label: name value
    LineageEdge: source target
    LineageGraph: edges isTruncated nodes unhealthySources
    LineageNode: distance entity
    Link: name url
    MaintenanceWindow: dataSource downstreamOf endsAt id isInForce reason setAt setBy startsAt
        tag types
    Measurement: column couldNotExecute examples expected failedCount kind maximum minimum
        observed passPercent previousValue rowCount value
    Namespace: id isRestricted name owners
    NotificationDecision: at audiences event kind
    Occurrence: description details id number occurredAt
    OverdueDetails: dueAt lastSuccessAt
    Owner: id name
    OwnerInsight: figures owner
    PageInfo: endCursor hasNextPage hasPreviousPage startCursor
    PeriodInsight: figures firstDay lastDay
    PipelineRun: comparison isUnusual job run
    QualityDropDetails: previousScore score
    QualityPoint: at score
    Recipient: address channel email entity minimumDrop name scopes user
    RecipientConfig: availableScopes canSetAll count id recipients version
    Relationship: source target
    Rerun: explanation isReady job lastRanAt reason step
    RerunPlan: reruns stepCount totalCount
    Restoration: restoredAt
    RuleExplanation: clauseIndex isMatch sentence stage
    RuleSourceOffer: canPage filters hasResults relations source triggers
    Run: endedAt logUrl measurement name reason receivedAt severity startedAt status
    RunDetails: endedAt logUrl measurement runName startedAt trigger
    SchemaChangeDetails: findings
    SchemaFinding: entity kind name typeAfter typeBefore
    Settings: baseUrl canSendMail durationDeviations isBaseUrlChosen isBaseUrlFixed isSending
        overdueMarginPercent resolvesAnomalies sourceFailureThreshold watchesDuration
        watchesOverdue
    Shape: createdAt description expectation fields links metadata relationship rowCount sql
        suiteName updatedAt version
    SourceHealth: failingSince failure failureCount heartbeatSeconds isUnhealthy
    SourceHealthDetails: failure failureCount
    StatusChange: at by note reason status
    SuitePolicy: allowedErrorPercent channels isEnabled threshold version
    Tag: id name
    TimelineEntry: actor alert at commentId kind summary users
    Token: createdAt environment expiresAt id isFromEnvironment isOfABrowser name namespace
        revokedAt user
    User: id isActive isFromProvider name owners role
    UserError: code field message
"""
_FOR_OWNERS = """
    UserMatch: id name
"""
_FOR_EDITORS = """
    BacktestDay: day messageCount
    BacktestDestination: address channel days messageCount user
    Condition: kind suiteNames values
    DigestSchedule: cron timeZone
    Rule: author createdAt destinations digest failuresInARow filters id isEnabled
        isOnChangeOnly name source triggers version warnings
    RuleBacktest: days destinations isCutShort isEstimate matchCount messageCount samples since
        warnings
    RuleClause: condition effect join
    RuleDestination: channel relation user
"""
# Everyone also gets their own address, and whether they have a password.
_FOR_ADMINS = """
    AirflowPoll: dagCount dueAt error intervalSeconds namespace polledAt runCount url version
    AudienceDecision: address
    AuditChange: fields isNew subject
    AuditEntry: action at changeCount changes subjects tokenName userName
    AuditFieldChange: after before name
    Channel: addresses
    DataSource: airflowPoll
    Delivery: address
    IngestionProblem: count firstSeenAt format lastSeenAt message oddrn place sourceOddrn token
    PrefixMapping: prefix replacement
    Restoration: waitingCount
    Settings: prefixMappings
    Token: dataSourceOddrns
    User: email hasPassword
"""


def _listed(text):
    type_name = None
    for word in text.split():
        if word.endswith(":"):
            type_name = word[:-1]
        else:
            yield f"{type_name}.{word}"


FIELDS = {
    field: allowed
    for text, allowed in (
        (_FOR_USERS, USERS),
        (_FOR_OWNERS, OWNERS),
        (_FOR_EDITORS, EDITORS),
        (_FOR_ADMINS, ADMINS),
    )
    for field in _listed(text)
}
